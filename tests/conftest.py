"""Fixtures for every test; docs/contributing.md describes them."""

import os
import shutil
import signal

import pytest

import testbed
from testbed import process

LONGEST = {"corpus", "gnome", "model_agents", "model_container", "real_agents", "sandbox_agents",
           "sandbox_network", "unwind_cores", "unwind_stacks", "vm"}


def pytest_configure(config):
    os.umask(0o022)
    # A shell's background jobs ignore these, and every program under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in LONGEST)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    """A sanitizer report from any process fails the test during which it was written."""
    report = (yield).get_result()
    if call.when != "setup" and (text := process.take_sanitizer_reports()):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr or ''}\n{text}"


@pytest.fixture
def tmp_path():
    """Like pytest's, but it has the same path in a bed and every user may write to it."""
    folder = testbed.scratch("tmp")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def home():
    """An empty home folder, for tests outside a bed."""
    folder = testbed.scratch("home")
    folder.chmod(0o700)
    return folder


@pytest.fixture
def environment(home):
    """All that a program outside a bed is given. A test may change it."""
    runtime = testbed.scratch("runtime")
    runtime.chmod(0o700)
    return {"PATH": process.PATH, "HOME": str(home), "XDG_RUNTIME_DIR": str(runtime),
            "SHELL": "/bin/sh", "LANG": "C.UTF-8", **process.sanitizer_environment()}


@pytest.fixture
def pulsar(environment, home):
    """Runs the build folder's `pulsar` outside a bed, with the options of `testbed.run`."""
    def run(*argv, env=None, cwd=home, **options):
        return testbed.run(testbed.BUILD / "pulsar", *argv, env=process.merge(environment, env),
                           cwd=cwd, **options)
    return run


def new_bed():
    if os.geteuid() != 0:
        pytest.skip("a test bed needs root, for its namespaces and users")
    with testbed.Bed() as bed:
        yield bed


bed = pytest.fixture(new_bed, name="bed")
module_bed = pytest.fixture(new_bed, name="module_bed", scope="module")


@pytest.fixture
def desktop(bed):
    """A user manager and dunst in `bed`."""
    bed.start_manager()
    return testbed.Desktop(bed)
