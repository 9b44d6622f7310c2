"""Marks for tests that not every machine can run."""

import pytest

from testbed.cores import core_limit_can_rise, kernel_writes_cores

needs_kernel_core = pytest.mark.skipif(
    not kernel_writes_cores(), reason="the kernel writes no core file here, and gdb's will not do")
needs_core_limit = pytest.mark.skipif(
    not core_limit_can_rise(), reason="the core size limit is 0 and cannot be raised")
