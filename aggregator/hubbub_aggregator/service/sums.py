"""Adds up stored sketches, and keeps rollups so that a long range is only a few reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from sqlalchemy import Connection

from hubbub.definition import Definition
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.question import Sketch
from hubbub_aggregator.service.catalogue import CatalogueReader, labels_of
from hubbub_store import Database, SketchKey, sketches
from hubbub_store.definitions import KnownDefinitions
from hubbub_store.sketches import ALL_SEGMENTS, RollupKey, SketchSize

# Any range within 90 days is then at most 11 blocks and 14 single days.
BLOCK_DAYS = 8
# A sum of fewer sketches saves too little to be worth its space.
MIN_ROLLUP_SKETCHES = 4


class Snapshot:
    """One metric's retained sketches, as one read transaction sees them."""

    def __init__(
        self,
        connection: Connection,
        known: KnownDefinitions,
        metric: str,
        first: date,
        last: date = date.max,
    ) -> None:
        self._connection = connection
        self._known = known
        self.sizes = sketches.read_sizes(connection, metric, first, last)
        stored = sketches.read_rollup_sizes(connection, metric)
        self.groups = _rollup_groups(self.sizes)
        self._current = {
            key: {size.key for size in members}
            for key, members in self.groups.items()
            if stored.get(key) == _reports(members)
        }

    def add_up(self, sizes: Iterable[SketchSize], *, by_day: bool = False) -> list[Sketch]:
        """One sketch for each definition, or for each definition and day."""
        parts = defaultdict(list)
        for size in sizes:
            parts[size.key.digest, size.key.day if by_day else None].append(size.key)
        return [self._sketch(keys) for keys in parts.values()]

    def definition(self, key: SketchKey) -> Definition:
        return self._known.require(key.metric, key.digest)

    def total(self, keys: Iterable[SketchKey]) -> Counters:
        return Counters.total(map(Counters.from_bytes, self._cover(set(keys))))

    def _sketch(self, keys: Sequence[SketchKey]) -> Sketch:
        first = keys[0]
        shared = set.intersection(*({*labels_of(key.segment).items()} for key in keys))
        return Sketch(
            self.definition(first),
            self.total(keys),
            first.day if all(key.day == first.day for key in keys) else None,
            dict(shared),
        )

    def _cover(self, wanted: set[SketchKey]) -> Iterator[bytes]:
        for key, members in self._current.items():
            if members <= wanted:
                wanted -= members
                yield sketches.read_rollup(self._connection, key)
        yield from sketches.read_counters(self._connection, list(wanted))


class RollupKeeper:
    """Rebuilds the rollups whose sketches have changed, once they have stopped changing."""

    def __init__(
        self, database: Database, known: KnownDefinitions, catalogue: CatalogueReader
    ) -> None:
        self._database = database
        self._known = known
        self._catalogue = catalogue
        self._last_seen: dict[str, dict[RollupKey, int]] = defaultdict(dict)
        self._finished: dict[str, object] = {}
        self._work: Iterator[None] = iter(())

    def step(self) -> bool:
        """Build one rollup, or start a new round. Returns whether the round goes on."""
        if next(self._work, False) is False:
            self._work = self._round()
            return False
        return True

    def _round(self) -> Iterator[None]:
        for metric, holdings in self._catalogue.read().holdings.items():
            if self._finished.get(metric) == holdings.revision:
                continue
            groups = _rollup_groups(holdings.sizes)
            totals = {key: _reports(members) for key, members in groups.items()}
            earlier, self._last_seen[metric] = self._last_seen[metric], totals
            with self._database.reading() as connection:
                stored = sketches.read_rollup_sizes(connection, metric)
            for key in stored.keys() - totals.keys():
                sketches.delete_rollup(self._database, key)
            # Smallest first, so that the larger ones are sums of those.
            for key in reversed(totals):
                if stored.get(key) != totals[key] == earlier.get(key):
                    self._build(key)
                    yield
            if earlier == totals:
                self._finished[metric] = holdings.revision

    def _build(self, key: RollupKey) -> None:
        start = key.start
        with self._database.reading() as connection:
            last = date.fromordinal(start.day.toordinal() + key.days - 1)
            snapshot = Snapshot(connection, self._known, start.metric, start.day, last)
            if key not in snapshot.groups:
                return
            total = snapshot.total(size.key for size in snapshot.groups[key])
        sketches.write_rollup(self._database, key, total.reports, total.to_bytes())


def _rollup_groups(sizes: Sequence[SketchSize]) -> dict[RollupKey, list[SketchSize]]:
    """The sums worth keeping, largest first: each block and day, and each block of one segment."""
    groups = defaultdict(list)
    for size in sizes:
        _, digest, day, segment = size.key
        block_end = day.toordinal() // BLOCK_DAYS * BLOCK_DAYS + BLOCK_DAYS
        groups[digest, day.toordinal() + 1, 1, ALL_SEGMENTS].append(size)
        groups[digest, block_end, BLOCK_DAYS, segment].append(size)
        groups[digest, block_end, BLOCK_DAYS, ALL_SEGMENTS].append(size)

    rollups = {}
    seen = set()
    for (_, end, _, segment), members in groups.items():
        if len(members) >= MIN_ROLLUP_SKETCHES and (content := tuple(members)) not in seen:
            seen.add(content)
            # Named for the first day that it holds, so that it expires with that day.
            start = members[0].key._replace(segment=segment)
            rollups[RollupKey(start, end - start.day.toordinal())] = members
    return dict(sorted(rollups.items(), key=lambda item: -len(item[1])))


def _reports(sizes: Iterable[SketchSize]) -> int:
    return sum(size.reports for size in sizes)
