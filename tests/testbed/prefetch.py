"""Fills the cache with the slow downloads, so that they overlap with compiling."""

from concurrent.futures import ThreadPoolExecutor

from .layers import coredump_package

DOWNLOADS = [coredump_package]

if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        for download in DOWNLOADS:
            pool.submit(download)
