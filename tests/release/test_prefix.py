"""scripts/install for a user who is logged in and has no sudo."""

import pytest

from testbed import ROOT, Desktop, compile_victim

PATIENCE = 1800


@pytest.fixture
def install(bed, bundle):
    bed.run("find", "/usr/local", "-name", "*pulsar*", "-prune", "-exec", "rm", "-r", "{}", "+",
            user=ROOT)
    bed.start_manager()
    bed.run("git", "clone", bundle, "src")
    return lambda *argv, **options: bed.run("src/scripts/install", *argv, timeout=PATIENCE,
                                            **options)


def test_each_prefix_notifies_until_it_is_removed(bed, install):
    desktop = Desktop(bed)
    bed.write("/home/tester/.config/pulsar/config", "[notify]\nwithout-agent = yes\n")
    for number, prefix in enumerate(["~/.local", "my apps"]):
        assert "pulsar-demo crashed" in install(f"--prefix={prefix}").stdout
        bed.crash(compile_victim("int main(void) { __builtin_trap(); }", name=f"victim{number}"))
        # The demo's crash is not announced: a bed records only what `crash` runs.
        shown = desktop.wait_for_notifications(number + 1)
        assert shown[-1].summary == f"victim{number} crashed"

        install("--remove")
        assert bed.run("pgrep", "pulsar-watch", check=False).stdout == ""
        assert "pulsar" not in bed.systemctl("list-unit-files").stdout
        left = bed.run("find", ".", "(", "-name", "src", "-o", "-name", "state", ")", "-prune",
                       "-o", "!", "-type", "d", "-path", "*pulsar*", "-print")
        assert left.stdout == "./.config/pulsar/config\n"


def test_command_alone_needs_no_libnotify(bed, install):
    assert "pulsar-demo crashed" in install("--prefix", "lean", "--no-watcher").stdout
    assert bed.run("find", "lean", "-name", "*watch*").stdout == ""
    assert "libnotify" not in bed.run("ldd", "lean/bin/pulsar").stdout


def test_editor_of_the_same_name_is_not_overwritten(bed, install):
    editor = bed.write("/home/tester/.local/bin/pulsar", "#!/bin/sh\necho editor\n")
    result = install("--prefix=~/.local", check=False)
    assert result.returncode == 1 and "another program" in result.stderr
    assert bed.run(editor).stdout == "editor\n"
