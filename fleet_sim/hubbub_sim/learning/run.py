"""Trains through a real collector and aggregator: models and updates travel over HTTP."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from hubbub.errors import HubbubError
from hubbub.learning import LearningClient, Model
from hubbub.learning.model import MODELS_PATH
from hubbub.plan.rounds import ROUND_SEGMENT, round_label
from hubbub.testing import ManualClock
from hubbub.wire import REPORTS_PATH, Envelope, new_id
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.learning.curve import Evaluation, LearningCurve, Round
from hubbub_sim.crowd import generator
from hubbub_sim.learning.baselines import Baselines, Lesson
from hubbub_sim.learning.course import METRIC, Course
from hubbub_sim.learning.crowd import BATCH_DEVICES, Batch
from hubbub_sim.learning.services import PATIENCE_SECONDS, Services, own_services
from hubbub_sim.learning.task import SUGGESTIONS, NextEmojiTask, accuracy
from hubbub_store import models
from hubbub_store.serving import utc_today

HELD_OUT_DEVICES = 20_000
MEASURE = f"top-{SUGGESTIONS} accuracy"


@contextmanager
def training(course: Course, workers: Workers | None = None, port: int = 0) -> Iterator["Run"]:
    """A run with services of its own, the aggregator's on `port`, for the length of the block."""
    with own_services(course.plan, port) as services:
        yield Run(course, services, workers or Workers(processes=1))


class Run:
    def __init__(self, course: Course, services: Services, workers: Workers) -> None:
        self.course = course
        self.services = services
        self.task = NextEmojiTask(course.seed)
        self._workers = workers
        self._baselines = Baselines(course, self.task)
        self._held_out = self.task.draw(HELD_OUT_DEVICES, generator(f"{course.seed} held out"))
        self._metric = course.plan.metrics[METRIC]
        self._clock = ManualClock()

    @property
    def aggregator_url(self) -> str:
        return self.services.aggregator_url

    def rounds(self) -> Iterator[Round]:
        """Train, and yield each round as the aggregator publishes it."""
        late: list[tuple[bytes, Lesson]] = []
        for version in range(self.course.rounds):
            model = self.model()
            lessons = [self._send(version - 1, *result) for result in late]
            stale = sum(lesson.devices for lesson in lessons)
            on_time = self._work(model, self.course.on_time - 1, "on time")
            lessons += [self._send(version, *result) for result in on_time]
            late = list(self._work(model, self.course.late(version), "late"))
            # The SDK device's update completes the round, so every run takes the same steps.
            self._wait_until(lambda: self.curve().stale_waiting, stale)
            lessons.append(self._run_sdk_device(version))
            self._wait_until(lambda: self.model().version, version + 1)
            self._baselines.step(lessons)
            self._evaluate(self.model())
            yield self.curve().rounds[-1]

    def model(self) -> Model:
        """The newest model, as a device fetches it."""
        return Model.from_json(
            self.services.request(f"{self.services.collector_url}{MODELS_PATH}/{METRIC}")
        )

    def curve(self) -> LearningCurve:
        url = f"{self.aggregator_url}/v1/metrics/{METRIC}/learning-curve"
        return LearningCurve.model_validate_json(self.services.request(url))

    def _work(self, model: Model, devices: int, group: str) -> Iterator[tuple[bytes, Lesson]]:
        batches = (
            Batch(
                task=self.task,
                definition=self._metric.definition,
                weights=model.weights,
                central_weights=self._baselines.central_weights,
                devices=min(BATCH_DEVICES, devices - start),
                seed=f"{self.course.seed} {model.version} {group} {start}",
            )
            for start in range(0, devices, BATCH_DEVICES)
        )
        return self._workers.map(Batch.work, batches)

    def _send(self, version: int, reports: bytes, lesson: Lesson) -> Lesson:
        envelope = Envelope(
            id=new_id(),
            metric=METRIC,
            digest=self._metric.definition.digest,
            day=utc_today(self._clock),
            segment={ROUND_SEGMENT: round_label(version)},
            reports=reports,
        )
        self.services.request(self.services.collector_url + REPORTS_PATH, envelope.to_json())
        return lesson

    def _run_sdk_device(self, version: int) -> Lesson:
        examples = self.task.draw(1, generator(f"{self.course.seed} {version} SDK"))
        with LearningClient(
            self.course.plan,
            self.services.collector_url,
            state_dir=self.services.folder / f"device-{version}",
            consent=True,
            background=False,
            clock=self._clock,
            transport=self.services.transport,
        ) as client:
            client.tick()
            joined = client.contribute(METRIC, partial(self.task.gradients, examples=examples))
            client.close_day()
            if not (joined and client.flush(PATIENCE_SECONDS)):
                raise HubbubError(f"a device could not take part: {client.diagnostics().problem}")
        return Lesson.of(self.task, self._baselines.central_weights, examples)

    def _evaluate(self, model: Model) -> None:
        """Scores go straight to the store: no route lets anyone write to the aggregator."""
        tables = {"private": self.task.scores(model.weights), **self._baselines.tables()}
        scores = {name: accuracy(table, self._held_out) for name, table in tables.items()}
        evaluation = Evaluation(measure=MEASURE, scores=scores).model_dump_json()
        lineage = models.Lineage.of(self._metric)
        models.write_evaluation(self.services.database, lineage, model.version, evaluation)

    def _wait_until(self, reading: Callable[[], int], wanted: int) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while reading() != wanted:
            if time.monotonic() > deadline:
                raise HubbubError("the aggregator has not finished the round")
            time.sleep(0.03)


def gap_closed(scores: Mapping[str, float]) -> float | None:
    """How much of the way from popularity alone to no privacy the private model has come."""
    gap = scores["no privacy"] - scores["popularity"]
    return (scores["private"] - scores["popularity"]) / gap if gap > 0 else None
