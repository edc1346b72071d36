"""Runs pure-ldp's prefix extending method on words of a-z, and prints its top 100 with the time.

Its default oracle, local hashing, visits all 27**10 strings for each report, so this uses its count
mean sketch.
"""

import json
import random
import string
import sys
import time

import numpy as np
from pure_ldp.frequency_oracles import CMSClient, CMSServer
from pure_ldp.heavy_hitters import PEMClient, PEMServer

EPSILON, LONGEST, TOP = 4, 10, 100
START, STEP, ROWS, BUCKETS = map(int, sys.argv[2:])
ALPHABET = [*string.ascii_lowercase, "*"]

inputs = np.load(sys.argv[1])
random.seed(0)
np.random.seed(0)  # noqa: NPY002 (the peer draws from the global generator)
oracle = CMSServer(EPSILON, ROWS, BUCKETS)
sketcher = CMSClient(EPSILON, oracle.get_hash_funcs(), BUCKETS)
client = PEMClient(EPSILON, START, LONGEST, STEP, ALPHABET, fo_client=sketcher)
server = PEMServer(EPSILON, START, LONGEST, STEP, ALPHABET, fo_server=oracle)
for word in inputs["words"].repeat(inputs["counts"]).tolist():
    server.aggregate(client.privatise(word))

start = time.process_time()
found, _ = server.find_heavy_hitters(k=TOP)
seconds = time.process_time() - start
print(json.dumps({"found": [word.rstrip("*") for word in found], "seconds": seconds}))
