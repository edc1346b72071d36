"""Reports a second that each peer randomizes and folds, by mechanism: the best of three runs."""

import json
import sys
import time

import numpy as np
from multi_freq_ldpy.pure_frequency_oracles.GRR import GRR_Client
from pure_ldp import frequency_oracles as oracles

inputs = np.load(sys.argv[1])
values, size, epsilon = inputs["values"].tolist(), int(inputs["size"]), float(inputs["epsilon"])


def rate(work, items):
    times = []
    for _ in range(3):
        start = time.process_time()
        for item in items:
            work(item)
        times.append(time.process_time() - start)
    return len(items) / min(times)


def rates(client, server):
    reports = list(map(client.privatise, values))
    return {"randomize": rate(client.privatise, values), "fold": rate(server.aggregate, reports)}


def same(value):
    return value


direct = oracles.DEServer(epsilon, size, same)
hadamard = oracles.HadamardResponseServer(epsilon, size, same)
sketch = oracles.CMSServer(epsilon, 1024, 1024)
rappor = oracles.RAPPORServer(0.24, 128, 1, size, 64, same)
compiled = rate(lambda value: GRR_Client(value, size, epsilon), values)
measured = {
    "rr (multi-freq-ldpy)": {"randomize": compiled, "fold": 0},
    "rr (pure-ldp)": rates(oracles.DEClient(epsilon, size, same), direct),
    "Hadamard response (pure-ldp)": rates(
        oracles.HadamardResponseClient(epsilon, size, hadamard.get_hash_funcs(), same), hadamard
    ),
    "cms": rates(oracles.CMSClient(epsilon, sketch.get_hash_funcs(), 1024), sketch),
    "rappor": rates(oracles.RAPPORClient(0.24, 128, rappor.get_hash_funcs(), 64, same), rappor),
}
print(json.dumps(measured))
