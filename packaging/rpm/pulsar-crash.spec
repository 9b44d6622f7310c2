%bcond_without desktop

# The sample program is there to be unwound. Debug information is split off executable files
# only, so it gets that mode back in the file list. Builds with no debuginfo package would strip
# it whatever its mode.
%global __brp_strip %{nil}
%global sample %{_libexecdir}/pulsar/pulsar-demo
%global units pulsar-crash-watch.path pulsar-crash-watch.service

Name:           pulsar-crash
Version:        0.1.0
Release:        1%{?dist}
Summary:        Redacted crash reports for people and coding agents
# The second is for libiberty, which is linked statically.
License:        MIT AND LGPL-2.1-or-later
Source:         %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  binutils-devel
BuildRequires:  gcc
BuildRequires:  meson >= 1.0
BuildRequires:  pkgconfig(capstone)
BuildRequires:  pkgconfig(glib-2.0) >= 2.74
BuildRequires:  pkgconfig(jansson) >= 2.14
BuildRequires:  pkgconfig(libdeflate)
BuildRequires:  pkgconfig(libdw) >= 0.188
BuildRequires:  pkgconfig(liblz4)
BuildRequires:  pkgconfig(liblzma)
BuildRequires:  pkgconfig(libpcre2-8)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  pkgconfig(libsystemd) >= 252
BuildRequires:  pkgconfig(libzstd)
%if %{with desktop}
BuildRequires:  pkgconfig(libnotify)
BuildRequires:  systemd-rpm-macros
%endif
Recommends:     capstone
Suggests:       bubblewrap elfutils-debuginfod-client git-core passt
Suggests:       curl (llama-cpp or podman)
Conflicts:      pulsar

%description
Pulsar explains a crash from systemd-coredump, a core file or a command that
it runs: the cause, the stack with files and lines, and the program's last
output, with secrets masked. It can hand that report to a coding agent.

This package has the pulsar command, and needs no desktop. It conflicts with
the Pulsar text editor, whose package overwrites that command.

%if %{with desktop}
%package desktop
Summary:        Crash notifications that start a coding agent
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description desktop
Pulsar's watcher raises one notification for each program that crashes in a
boot. Its button starts the user's coding agent on a redacted report.
%endif

%prep
%autosetup

%build
%set_build_flags
meson setup build --buildtype=plain --prefix=%{_prefix} --libexecdir=%{_libexecdir} \
    -Dwatcher=%{?with_desktop:enabled}%{!?with_desktop:disabled}
meson compile -C build

%install
meson install -C build --destdir %{buildroot}
chmod -x %{buildroot}%{sample}

%check
meson test -C build --print-errorlogs

%files
%license LICENSE
%doc docs/*.md
%{_bindir}/pulsar
%dir %{_libexecdir}/pulsar
%attr(0755,root,root) %{sample}
%{_libexecdir}/pulsar/pulsar-init
%{_libexecdir}/pulsar/pulsar-unwind
%{_datadir}/pulsar
%{_datadir}/bash-completion
%{_datadir}/fish
%{_datadir}/zsh
%{_mandir}/man1/pulsar.1*
%{_mandir}/man5/pulsar-config.5*

%if %{with desktop}
%post desktop
%systemd_user_post pulsar-crash-watch.path

%preun desktop
%systemd_user_preun %{units}

%postun desktop
%systemd_user_postun_with_restart %{units}

%files desktop
%{_libexecdir}/pulsar/pulsar-watch
%{_prefix}/lib/systemd/user/pulsar-crash-watch.*
%{_prefix}/lib/systemd/user-preset/90-pulsar.preset
%{_datadir}/applications/pulsar-crash-watch.desktop
%{_datadir}/icons/hicolor/*/apps/pulsar-crash-watch*.svg
%endif
