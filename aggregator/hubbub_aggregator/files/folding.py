"""Folds a file of envelopes into counters, counting each id once."""

import codecs
import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from hubbub.definition import Definition
from hubbub.errors import FileError
from hubbub.plan import Metric
from hubbub.randomizers import Reports
from hubbub.wire import MAX_ENVELOPE_BYTES, Envelope
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.files.lines import ID_BYTES, Bytes, Template
from hubbub_aggregator.files.repeats import Repeats
from hubbub_aggregator.question import Sketch

# One task. Its reports are held in memory, and folded at once.
_PIECE_BYTES = 1 << 25
# Parsed at once, within the processor's cache.
_BLOCK_BYTES = 1 << 19
# Below this, starting worker processes costs more than they save.
_PARALLEL_BYTES = 1 << 30
# Leaves at most about half a million ids to compare at once.
_BYTES_PER_ID_FILE = 1 << 26
_MOST_ID_FILES = 4096

Offsets = NDArray[np.int64]


@dataclass(frozen=True)
class Folded:
    sketches: list[Sketch]
    repeated: int
    of_other_metrics: int


@dataclass(frozen=True)
class _Piece:
    """The lines that start from `start` and before `stop`, less those that start at `skip`."""

    path: Path
    metric: str
    definitions: Mapping[str, Definition]
    start: int
    stop: int
    skip: Offsets = field(default_factory=lambda: np.empty(0, np.int64))


@dataclass
class _Harvest:
    counters: dict[str, Counters]
    ids: Bytes
    offsets: Offsets
    of_other_metrics: int


def fold_file(path: Path, metric: Metric, scheduler: str | None = None) -> Folded:
    """All of the metric's days and segments, added up. Dask workers must see the same path."""
    size = path.stat().st_size
    if not path.is_file():
        raise FileError(f"{path}: reports are read twice, so save them to a file first")
    definitions = {definition.digest: definition for definition in metric.definitions.values()}
    pieces = [
        _Piece(path.resolve(), metric.name, definitions, start, start + _PIECE_BYTES)
        for start in range(0, size, _PIECE_BYTES)
    ]
    with (
        Workers(scheduler, None if scheduler or size > _PARALLEL_BYTES else 1) as workers,
        tempfile.TemporaryDirectory() as folder,
    ):
        repeats = Repeats(Path(folder), min(_MOST_ID_FILES, size // _BYTES_PER_ID_FILE + 1))
        totals, of_other_metrics = _fold_pieces(workers, pieces, repeats)
        if len(skip := repeats.offsets()):
            pieces = [
                replace(piece, skip=skip[slice(*skip.searchsorted((piece.start, piece.stop)))])
                for piece in pieces
            ]
            totals, _ = _fold_pieces(workers, pieces, None)
    sketches = [Sketch(definitions[digest], counters) for digest, counters in totals.items()]
    return Folded(sketches, len(skip), of_other_metrics)


def _fold_pieces(
    workers: Workers, pieces: list[_Piece], repeats: Repeats | None
) -> tuple[dict[str, Counters], int]:
    totals: dict[str, Counters] = {}
    of_other_metrics = 0
    for harvest in workers.map(_fold_piece, pieces):
        of_other_metrics += harvest.of_other_metrics
        if repeats:
            repeats.add(harvest.ids, harvest.offsets)
        for digest, counters in harvest.counters.items():
            totals[digest] = totals[digest] + counters if digest in totals else counters
    return totals, of_other_metrics


def _fold_piece(piece: _Piece) -> _Harvest:
    reports = defaultdict(list)
    every_id, every_offset = [np.empty((0, ID_BYTES), np.uint8)], [np.empty(0, np.int64)]
    of_other_metrics = 0
    for envelope, offsets, ids, payloads in _runs(piece):
        if envelope.metric != piece.metric:
            of_other_metrics += len(ids)
            continue
        if len(piece.skip):
            places = piece.skip.searchsorted(offsets).clip(max=len(piece.skip) - 1)
            kept = piece.skip[places] != offsets
            offsets, ids, payloads = offsets[kept], ids[kept], payloads[kept]
        reports[envelope.digest].append(_checked(piece, envelope.digest, offsets, payloads))
        every_id.append(ids)
        every_offset.append(offsets)
    counters = {
        digest: decoder_for(piece.definitions[digest]).fold(np.concatenate(parts))
        for digest, parts in reports.items()
    }
    return _Harvest(
        counters, np.concatenate(every_id), np.concatenate(every_offset), of_other_metrics
    )


def _checked(piece: _Piece, digest: str, offsets: Offsets, payloads: Bytes) -> Reports:
    if digest not in piece.definitions:
        cause = f"made under other settings of {piece.metric} (digest {digest}); use that plan"
        raise _error(piece, offsets[0], cause)
    randomizer = piece.definitions[digest].randomizer
    each, spare = divmod(payloads.shape[1], randomizer.width)
    if spare or not each:
        raise _error(piece, offsets[0], f"reports must be {randomizer.width} bytes each")
    reports = np.ascontiguousarray(payloads).reshape(-1, randomizer.width)
    if not (well_formed := randomizer.well_formed(reports)).all():
        raise _error(piece, offsets[well_formed.argmin() // each], "a report is out of range")
    return reports


def _runs(piece: _Piece) -> Iterator[tuple[Envelope, Offsets, Bytes, Bytes]]:
    """Runs of lines that share an envelope's fields: where each starts, its id and its payload."""
    for offset, block in _blocks(piece):
        alike: defaultdict[object, list[tuple[int, Envelope]]] = defaultdict(list)
        position = offset
        for line in io.BytesIO(block):
            if line.strip():
                envelope = _parse(piece, position, line)
                template = Template.of(line, envelope) if position == offset else None
                if template and (whole := template.read(block)):
                    yield envelope, np.arange(offset, offset + len(block), len(line)), *whole
                    break
                key = envelope.metric, envelope.digest, len(envelope.reports)
                alike[key].append((position, envelope))
            position += len(line)
        for run in alike.values():
            offsets, envelopes = zip(*run, strict=True)
            ids = bytes.fromhex("".join(envelope.id for envelope in envelopes))
            payloads = b"".join(envelope.reports for envelope in envelopes)
            arrays = (np.frombuffer(raw, np.uint8).reshape(len(run), -1) for raw in (ids, payloads))
            yield envelopes[0], np.array(offsets), next(arrays), next(arrays)


def _blocks(piece: _Piece) -> Iterator[tuple[int, bytes]]:
    with piece.path.open("rb") as file:
        if piece.start:
            file.seek(piece.start - 1)
            file.readline(MAX_ENVELOPE_BYTES)
        elif file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        while (offset := file.tell()) < piece.stop:
            block = file.read(min(_BLOCK_BYTES, piece.stop - offset) - 1)
            block += file.readline(MAX_ENVELOPE_BYTES + 1)
            if not block:
                return
            yield offset, block


def _parse(piece: _Piece, offset: int, line: bytes) -> Envelope:
    if len(line) > MAX_ENVELOPE_BYTES:
        raise _error(piece, offset, f"an envelope may take at most {MAX_ENVELOPE_BYTES >> 20} MiB")
    try:
        return Envelope.from_json(line)
    except ValidationError as error:
        if any(problem["loc"] == ("sealed",) for problem in error.errors()):
            raise _error(piece, offset, "sealed for a shuffler; encode without --seal") from None
        problem = error.errors()[0]
        where = "".join(f"{name}: " for name in problem["loc"][:1] if name in Envelope.model_fields)
        raise _error(piece, offset, f"not an envelope ({where}{problem['msg']})") from None


def _error(piece: _Piece, offset: int, cause: str) -> FileError:
    line = 1
    with piece.path.open("rb") as file:
        for start in range(0, offset, _BLOCK_BYTES):
            line += file.read(min(_BLOCK_BYTES, offset - start)).count(b"\n")
    return FileError(f"{piece.path.name}, line {line}: {cause}")
