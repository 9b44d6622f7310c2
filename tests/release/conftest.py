import shutil
import tempfile
from pathlib import Path

import pytest

from testbed import SOURCE, run, scratch


@pytest.fixture(scope="module")
def bundle():
    """The last commit, as a file that any user can clone."""
    file = scratch() / "pulsar.bundle"
    run("git", "-c", f"safe.directory={SOURCE}", "bundle", "create", file, "HEAD", cwd=SOURCE)
    return file


@pytest.fixture(scope="module")
def checkout(bundle):
    folder = scratch() / "pulsar"
    run("git", "clone", bundle, folder)
    return folder


@pytest.fixture
def layer():
    """A folder on disk for a root's changes, which can reach gigabytes."""
    folder = Path(tempfile.mkdtemp(prefix="pulsar-layer-", dir="/var/tmp"))
    yield folder
    shutil.rmtree(folder)
