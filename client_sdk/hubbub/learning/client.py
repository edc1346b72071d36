"""A client that also follows the plan's models, and contributes updates to them."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.client import Client, arguments
from hubbub.client.days import day_of
from hubbub.errors import HubbubError
from hubbub.kinds.vector import Vector
from hubbub.learning.follower import Follower
from hubbub.learning.model import MODELS_PATH, Model
from hubbub.plan import Plan, load_plan
from hubbub.plan.rounds import round_label


class LearningClient(Client):
    """A `Client` whose timer also fetches the model of each metric that has `rounds`.

    Models come from the collector at `url`, or from `models_url` if that is given.
    """

    def __init__(
        self,
        plan: Plan | str | PathLike[str],
        url: str,
        *,
        models_url: str | None = None,
        state_dir: str | PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        plan = plan if isinstance(plan, Plan) else load_plan(plan)
        folder = arguments.default_state_dir(plan.name) if state_dir is None else Path(state_dir)
        self._sizes = {
            name: metric.kind.size
            for name, metric in plan.metrics.items()
            if metric.rounds and isinstance(metric.kind, Vector)
        }
        if not self._sizes:
            raise HubbubError("no metric of this plan has `rounds`; add them, or use Client")
        self._followers = {
            name: Follower(name, size, folder.expanduser() / "models")
            for name, size in self._sizes.items()
        }
        base = arguments.base_url("models_url" if models_url else "url", models_url or url)
        self._models_url = base + MODELS_PATH
        super().__init__(plan, url, state_dir=folder, **options)

    def model(self, metric: str) -> Model:
        """The latest version that this device has, or else version 0. It never waits."""
        latest = self._follower(metric).latest
        return latest.model if latest else Model.initial(metric, self._sizes[metric])

    def contribute(self, metric: str, gradient: Callable[[NDArray[np.float32]], object]) -> bool:
        """Record `gradient(weights)` for the model of today's round.

        Returns False, without calling it, when today has no round yet or no slot for the metric.
        What `gradient` raises is the host's own, and passes through.
        """
        joined = self._follower(metric).joined
        if not (joined and joined.day == day_of(self._clock()) and self.has_slot(metric)):
            return False
        self.record(metric, gradient(joined.model.weights))
        return True

    def _follower(self, metric: str) -> Follower:
        if metric not in self._followers:
            raise HubbubError(f"the plan's metrics with `rounds` are: {', '.join(self._followers)}")
        return self._followers[metric]

    def _rounds(self, day: int) -> dict[str, str]:
        return {
            name: round_label(model.version)
            for name, follower in self._followers.items()
            if (model := self._guarded(partial(follower.join, day), None))
        }

    def _download(self, deadline: float) -> None:
        for name, follower in self._followers.items():
            if not follower.is_due(now := self._clock()):
                continue
            url = f"{self._models_url}/{name}"
            if not follower.take(self._courier.fetch(url, follower.longest_answer, deadline), now):
                raise HubbubError(f"{url} gave no model that fits the plan.")
            self._save()
