"""The threads that all writers of a process share, however many files are open."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache


@cache
def shared_pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "recordsmith-writer")
