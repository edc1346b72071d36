"""Personalise the published model on the device, and compare that with uploading a profile.

    python examples/rerank.py [--devices N]

A fleet first trains the shared next-emoji model. Then each of some new devices learns from its
own history which emoji it uses more than the model expects, and re-ranks the suggestions. That
profile never leaves the device, so it costs no epsilon. The alternative sends it to a server,
randomized, for the server to re-rank with.
"""

import argparse

import numpy as np
from scipy.special import softmax

from hubbub.entropy import Entropy
from hubbub.plan import parse_plan
from hubbub_aggregator.vectors import vector_decoder
from hubbub_sim.learning import Course, training
from hubbub_sim.learning.task import COUNT, accuracy

NEW_DEVICES = 2000
HISTORY, TEST = 200, 50
EPSILON = 4
# About the length of a typical profile.
CLIP = 4

UPLOAD_PLAN = f"""
name = "profiles"
categories.profile.daily_epsilon = {EPSILON}
metrics.profile = {{ category = "profile", kind = "vector", size = {COUNT}, clip = {CLIP} }}
"""


def profile(scores, previous, following):
    """On one device: how much more it uses each emoji than the model expects, in log-odds."""
    expected = softmax(scores, axis=1)[previous].sum(axis=0)
    observed = np.bincount(following, minlength=COUNT)
    return np.log((observed + 1) / (expected + 1))


def rerank(scores, profiles):
    """Each device's own table of scores."""
    return scores + profiles[:, None, :]


def as_uploaded(profiles, days):
    """What a server can make of each profile from one report a day, all linked to the device."""
    definition = parse_plan(UPLOAD_PLAN).metrics["profile"].definition
    randomizer, decoder = definition.randomizer, vector_decoder(definition)
    picks = np.repeat(np.arange(len(profiles)), days)
    reports = randomizer.randomize(randomizer.encode(profiles), picks, Entropy.stream(days))
    totals = [decoder.total(decoder.fold(own)) for own in np.split(reports, len(profiles))]
    return np.array(totals) / days


def compare(task, weights):
    """Rows of (who re-ranks, the epsilon that this costs a device, top-3 accuracy)."""
    scores = task.scores(weights)
    examples = task.draw(NEW_DEVICES, np.random.default_rng(0), each=HISTORY + TEST)
    history, test = examples[:, :HISTORY], examples[:, HISTORY:]
    pairs = zip(history.previous, history.following, strict=True)
    profiles = np.array([profile(scores, *pair) for pair in pairs])
    rows = [
        ("shared model alone", 0, accuracy(scores, test)),
        ("profile kept on the device", 0, accuracy(rerank(scores, profiles), test)),
    ]
    for days in (1, 30):
        noisy = as_uploaded(profiles, days)
        # The server is given its best shot: whichever trust in the noisy profile scores highest.
        best = max(accuracy(rerank(scores, trust * noisy), test) for trust in np.linspace(0, 1, 21))
        rows.append((f"profile uploaded, {days} × ε = {EPSILON}", days * EPSILON, best))
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--devices", type=int, default=100_000, help="that train the shared model")
    devices = parser.parse_args().devices
    if devices < 1000:
        parser.error("--devices: a model needs at least 1000")
    with training(Course(devices, rounds=min(10, devices // 1000))) as run:
        for _ in run.rounds():
            pass
        model = run.model()
    print(f"{'suggestions from':32} {'extra ε':>7}  top-3 accuracy")
    for name, epsilon, score in compare(run.task, model.weights):
        print(f"{name:32} {epsilon:7}  {score:.1%}")


if __name__ == "__main__":
    main()
