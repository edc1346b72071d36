"""A round's devices in batches, on the very randomizer that the SDK uses."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hubbub.definition import Definition
from hubbub.entropy import Entropy
from hubbub_sim.crowd import generator
from hubbub_sim.learning.baselines import Lesson
from hubbub_sim.learning.task import NextEmojiTask, Weights

# A batch is one task and one envelope, of a size that does not depend on the workers.
BATCH_DEVICES = 2500


@dataclass(frozen=True, eq=False)
class Batch:
    task: NextEmojiTask
    definition: Definition
    weights: Weights
    # The central baseline's own model, which learns from the same devices.
    central_weights: Weights
    devices: int
    seed: str

    def work(self) -> tuple[bytes, Lesson]:
        """The devices' reports, and what the baselines would have been given instead."""
        examples = self.task.draw(self.devices, generator(self.seed))
        randomizer = self.definition.randomizer
        # A vector's randomizer takes a whole matrix for a list of values.
        gradients: Any = self.task.gradients(self.weights, examples)
        codes = randomizer.encode(gradients)
        reports = randomizer.randomize(codes, np.arange(self.devices), Entropy.stream(self.seed))
        return reports.tobytes(), Lesson.of(self.task, self.central_weights, examples)
