"""Randomizes a file of values into a file of envelopes."""

import datetime
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np

from hubbub.entropy import Entropy
from hubbub.errors import FileError, HubbubError
from hubbub.plan import Metric
from hubbub.plan.shuffle import Shuffle
from hubbub.randomizers import Picks, Reports
from hubbub.sealing import seal, sealed_width
from hubbub.wire import MAX_PAYLOAD_BYTES, Envelope, new_id
from hubbub_aggregator.files.lines import ID_BYTES, Template
from hubbub_aggregator.files.sources import Group

_BATCH_BYTES = 1 << 22
_BATCH_REPORTS = 1 << 17
# Lines are built in pieces that stay in the processor's cache.
_PIECE_BYTES = 1 << 19


@dataclass
class Encoded:
    reports: int = 0
    envelopes: int = 0
    invalid: int = 0
    first_invalid: str | None = None


def encode_file(
    groups: Iterable[Group],
    output: Path,
    metric: Metric,
    segment: Mapping[str, str],
    per_envelope: int,
    seal_for: Shuffle | None = None,
) -> Encoded:
    """Write one report for each device, dated today. `output` changes only if all goes well."""
    randomizer = metric.definition.randomizer
    width = sealed_width(randomizer.width, seal_for) if seal_for else randomizer.width
    if per_envelope > (most := MAX_PAYLOAD_BYTES // width):
        raise HubbubError(f"an envelope holds at most {most:,} reports of {metric.name}")
    entropy = Entropy.stream()
    batch = max(1, min(_BATCH_REPORTS, _BATCH_BYTES // randomizer.width))
    encoded = Encoded()
    with _replacing(output) as file:
        writer = _Writer(file, metric, segment, entropy, seal_for)
        waiting: Reports = np.empty((0, randomizer.width), np.uint8)
        for group in groups:
            encoded.invalid += group.invalid
            encoded.first_invalid = encoded.first_invalid or group.first_invalid
            for picks in _in_random_order(group, batch):
                reports = randomizer.randomize(group.codes, picks, entropy)
                encoded.reports += len(reports)
                waiting = np.concatenate([waiting, reports]) if len(waiting) else reports
                ready = len(waiting) - len(waiting) % per_envelope
                writer.write(waiting[:ready], per_envelope)
                waiting = waiting[ready:]
        writer.write(waiting, len(waiting))
    encoded.envelopes = -(-encoded.reports // per_envelope)
    return encoded


def _in_random_order(group: Group, batch: int) -> Iterator[Picks]:
    """Every device once. In the file's order, a report's place would give its value away."""
    generator = np.random.default_rng()
    left = group.devices.copy()
    while remaining := int(left.sum()):
        drawn = generator.multivariate_hypergeometric(left, min(batch, remaining))
        left -= drawn
        yield generator.permutation(np.repeat(np.arange(len(left)), drawn))


@dataclass(frozen=True)
class _Writer:
    file: IO[bytes]
    metric: Metric
    segment: Mapping[str, str]
    entropy: Entropy
    seal_for: Shuffle | None
    day: datetime.date = field(default_factory=lambda: datetime.datetime.now(datetime.UTC).date())

    def write(self, reports: Reports, per_envelope: int) -> None:
        if not len(reports):
            return
        payloads = reports.reshape(len(reports) // per_envelope, -1)
        if self.seal_for:
            for payload in payloads:
                sealed = seal(self._envelope(payload.tobytes()), reports.shape[1], self.seal_for)
                self.file.write(sealed.to_json() + b"\n")
            return
        template = self._template(payloads.shape[1])
        step = max(1, _PIECE_BYTES // len(template.line))
        for start in range(0, len(payloads), step):
            piece = payloads[start : start + step]
            ids = self.entropy.words(ID_BYTES * len(piece), np.uint8).reshape(len(piece), -1)
            self.file.write(template.fill(ids, piece).data)

    def _template(self, payload_bytes: int) -> Template:
        # A random payload could spell the metric's name; then draw another.
        while True:
            envelope = self._envelope(os.urandom(payload_bytes))
            if template := Template.of(envelope.to_json() + b"\n", envelope):
                return template

    def _envelope(self, payload: bytes) -> Envelope:
        return Envelope(
            id=new_id(),
            metric=self.metric.name,
            digest=self.metric.definition.digest,
            day=self.day,
            segment=dict(self.segment),
            reports=payload,
        )


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device cannot be replaced.
            with path.open("wb") as stream:
                yield stream
            return
        with tempfile.TemporaryDirectory(prefix=".hubbub-", dir=path.resolve().parent) as folder:
            draft = Path(folder) / path.name
            with draft.open("wb") as file:
                yield file
            draft.replace(path.resolve())
    except OSError as error:
        raise FileError(f"{path}: cannot be written: {error.strerror}") from None
