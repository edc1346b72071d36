"""Randomizes a list of emoji with pure-ldp's cms, and prints the commonest of the candidates.

It is one process that writes no report to disk, which favours the peer.
"""

import sys
from pathlib import Path

from pure_ldp.frequency_oracles import CMSClient, CMSServer

values, candidates = (Path(name).read_text("utf-8").split() for name in sys.argv[1:])
server = CMSServer(4, 1024, 1024)
client = CMSClient(4, server.get_hash_funcs(), 1024)
for value in values:
    server.aggregate(client.privatise(value))
print(max(candidates, key=lambda value: server.estimate(value, suppress_warnings=True)))
