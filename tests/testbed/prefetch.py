"""Fills the cache with the slow downloads, so that they overlap with compiling."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from .conda import llama_cpp, podman
from .layers import coredump_package
from .npm import agents
from .vm import disk_image

DOWNLOADS: list[Callable[[], object]] = [coredump_package, disk_image, agents, llama_cpp, podman]

if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        for download in DOWNLOADS:
            pool.submit(download)
