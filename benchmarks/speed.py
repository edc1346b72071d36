"""`make bench`: Hubbub beside the peers, then every mechanism through every interface.

Each module's docstring gives the method of its rows.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from benchmarks import interfaces
from benchmarks.harness import print_table

SPEED = ("throughput", "decoding", "files", "ingest")
ERROR = ("accuracy", "numbers", "discovery", "rappor")


def rows_of(module):
    print(f"Measuring {module}", file=sys.stderr)
    return list(import_module(f"benchmarks.{module}").rows())


if __name__ == "__main__":
    # A process for each module, so that none inherits another's caches or memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print_table([row for rows in pool.map(rows_of, SPEED + ERROR) for row in rows])
    interfaces.main()
