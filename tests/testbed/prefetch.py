"""Fills the cache with the slow downloads, so that they overlap with compiling."""

from concurrent.futures import ThreadPoolExecutor

from .layers import coredump_package
from .vm import disk_image

DOWNLOADS = [coredump_package, disk_image]

if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        for download in DOWNLOADS:
            pool.submit(download)
