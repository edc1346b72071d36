"""CPU seconds that pure-ldp takes to estimate `size` values from aggregated `values`."""

import json
import sys
import time

import numpy as np
from pure_ldp.frequency_oracles import (
    CMSServer,
    HadamardResponseClient,
    HadamardResponseServer,
)

EPSILON = 4
# Each value costs the same, so this many hashes are timed and the rest scaled.
TIMED_HASHES = 1 << 20
# The real Hadamard matrix takes 8 GB. The product's cost grows with the square of its side.
TIMED_SIDE = 2048


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def hadamard_response(values, size):
    server = HadamardResponseServer(EPSILON, size)
    client = HadamardResponseClient(EPSILON, size, server.get_hash_funcs())
    server.aggregate_all(map(client.privatise, (values + 1).tolist()))

    def decode():
        server.last_estimated = 0
        server.check_and_update_estimates()

    return min(seconds(decode) for _ in range(3))


def look_ups(size, rows, buckets):
    server = CMSServer(EPSILON, rows, buckets)
    server.sketch_matrix += 1
    server.n = server.last_estimated = 100_000
    timed = TIMED_HASHES // rows
    return seconds(lambda: server.estimate_all(range(timed))) * size / timed


def transform(rows, buckets):
    server = CMSServer(EPSILON, rows, TIMED_SIDE, is_hadamard=True)
    server.sketch_matrix += 1
    server.n = 100_000
    return seconds(server.check_and_update_estimates) * (buckets / TIMED_SIDE) ** 2


if __name__ == "__main__":
    times = {
        "words": hadamard_response(np.load(sys.argv[1])["words"], 100_000),
        "cms": look_ups(2600, 65_536, 1024),
        "hcms": look_ups(100_000, 1024, 32_768) + transform(1024, 32_768),
    }
    print(json.dumps(times))
