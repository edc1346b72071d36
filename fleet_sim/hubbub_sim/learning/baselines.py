"""What the same devices would teach with less privacy, or with none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hubbub.randomizers.gaussian_noise import noise_multiplier
from hubbub_sim.crowd import generator
from hubbub_sim.learning.course import CLIP, Course
from hubbub_sim.learning.task import COUNT, MODEL_SIZE, Examples, Floats, NextEmojiTask, Weights

CENTRAL_DELTA = 1e-6


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a trusted server would take from some devices."""

    devices: int
    clipped_sum: Floats
    pair_counts: Floats

    @classmethod
    def of(cls, task: NextEmojiTask, weights: Weights, examples: Examples) -> "Lesson":
        gradients = task.gradients(weights, examples)
        shrinking = CLIP / np.sqrt(np.vecdot(gradients, gradients)).clip(CLIP)
        return cls(len(gradients), np.float64(1) * (shrinking @ gradients), examples.pair_counts())


class Baselines:
    """Central DP-SGD adds noise once a round, to the sum of each device's clipped gradient.

    Its epsilon also covers any change to one device's data, which moves a sum by up to two clips.
    No device is in two rounds, so rounds do not compose. With no privacy there is no need of
    gradients: exact counts are this model's best fit.
    """

    def __init__(self, course: Course, task: NextEmojiTask) -> None:
        self.central_weights = np.zeros(MODEL_SIZE)
        self._task = task
        self._counts = np.zeros((COUNT, COUNT))
        self._rng = generator(f"{course.seed} central")
        sigma = 2 * noise_multiplier(course.epsilon, CENTRAL_DELTA)
        self._noise = sigma * CLIP
        self._rate = course.learning_rate(course.rounds * (sigma / course.devices) ** 2)

    def step(self, lessons: Sequence[Lesson]) -> None:
        noise = self._rng.normal(0, self._noise, MODEL_SIZE)
        total = sum((lesson.clipped_sum for lesson in lessons), noise)
        devices = sum(lesson.devices for lesson in lessons)
        self.central_weights = self.central_weights - self._rate * total / devices
        self._counts += sum(lesson.pair_counts for lesson in lessons)

    def tables(self) -> dict[str, Floats]:
        return {
            "popularity": self._task.scores(np.zeros(MODEL_SIZE)),
            "central DP-SGD": self._task.scores(self.central_weights),
            # Popularity, which is below 1, settles ties.
            "no privacy": self._counts + self._task.popularity,
        }
