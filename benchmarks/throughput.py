"""Randomizing and folding beside the peers, at ε = 4 over 2,600 emoji.

CPU time on one thread, the best of three runs. Hubbub draws its noise from AES-CTR and the peers
from generators that are not cryptographic. "Best mechanism" is `auto` against whichever of the
peers' randomized responses and Hadamard response is the fastest at that step.
"""

import numpy as np

from benchmarks.frequency_cases import EPSILON, Survey, english
from benchmarks.harness import comparison, cpu_seconds, print_table, run_peer
from hubbub.entropy import Entropy
from hubbub_aggregator.decoders import decoder_for

REPORTS = 1_000_000
PEER_REPORTS = 30_000
# The least ratio for randomizing and for folding.
TARGETS = {"auto": (20, 10), "cms": (25, 20), "rappor": (25, 25)}
NAMES = {"auto": "best mechanism", "cms": "cms, m = 1,024", "rappor": "rappor, 128 bits"}


def our_rates(mechanism, size, picks):
    survey = Survey(size, mechanism)
    randomizer, entropy = survey.definition.randomizer, Entropy.stream()

    def randomize():
        return randomizer.randomize(randomizer.encode(survey.values), picks, entropy)

    reports, decoder = randomize(), decoder_for(survey.definition)
    return {
        "randomize": len(picks) / cpu_seconds(randomize),
        "fold": len(picks) / cpu_seconds(lambda: decoder.fold(reports)),
    }


def rows():
    chances = english("emoji")
    picks = np.random.default_rng(0).choice(len(chances), REPORTS, p=chances)
    peers = run_peer("throughput", values=picks[:PEER_REPORTS], size=len(chances), epsilon=EPSILON)
    for mechanism, targets in TARGETS.items():
        rivals = [mechanism] if mechanism in peers else peers
        ours = our_rates(mechanism, len(chances), picks)
        for step, target in zip(ours, targets, strict=True):
            peer = max(peers[name][step] for name in rivals)
            work = f"{step.title()}, {NAMES[mechanism]}"
            yield comparison(work, peer / 1e6, ours[step] / 1e6, "M/s", target, True)


if __name__ == "__main__":
    print_table(list(rows()))
