"""A plan with one small model, and updates to it."""

import numpy as np

from hubbub.entropy import Entropy
from hubbub.plan import parse_plan
from tests.support.plans import plan_text

SIZE = 3
UPDATES = 50
RATE = 2


def rounds_plan_text(size=SIZE, updates=UPDATES, epsilon=8, mechanism="auto"):
    rounds = f"rounds = {{ updates = {updates}, learning_rate = {RATE} }}"
    keys = f'kind = "vector"\nsize = {size}\nmechanism = "{mechanism}"\n{rounds}'
    return plan_text(keys, epsilon)


def plan_with_rounds(**keys):
    return parse_plan(rounds_plan_text(**keys))


def updates_of(metric, gradient, count, seed):
    """The reports of `count` devices that all hold one gradient."""
    randomizer = metric.definition.randomizer
    codes = randomizer.encode([gradient])
    return randomizer.randomize(codes, np.zeros(count, np.intp), Entropy.stream(seed))
