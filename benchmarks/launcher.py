"""Runs a command, and then prints its wall time, CPU time and peak memory to standard error.

On Linux a child's peak memory starts at its parent's, so the parent has to be this small.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
figures = [time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]
print(f"\n{figures}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
