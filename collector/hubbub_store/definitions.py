"""What every plan so far has defined, so that older apps keep being counted."""

from collections import defaultdict

from sqlalchemy import select

from hubbub.definition import Definition
from hubbub.plan import Plan
from hubbub_store.database import Database
from hubbub_store.schema import definitions, segment_names


class KnownDefinitions:
    """Stores the plan's definitions, and keeps those of all plans at hand."""

    def __init__(self, database: Database, plan: Plan) -> None:
        self._database = database
        self._texts: dict[tuple[str, str], str] = {}
        self._segment_names: dict[str, set[str]] = {}
        self._parsed = {
            (metric.name, definition.digest): definition
            for metric in plan.metrics.values()
            for definition in metric.definitions.values()
        }
        self._store(plan)
        self.refresh()

    def get(self, metric: str, digest: str) -> Definition | None:
        """From memory. Raises HubbubError for a definition that a newer release wrote."""
        key = (metric, digest)
        if key not in self._parsed and key in self._texts:
            self._parsed[key] = Definition.from_json(self._texts[key])
        return self._parsed.get(key)

    def require(self, metric: str, digest: str) -> Definition:
        """The definition of stored reports, which a service with a newer plan may have taken."""
        if self.get(metric, digest) is None:
            self.refresh()
        return self.get(metric, digest) or self._parsed[metric, digest]

    def segment_names(self, metric: str) -> set[str]:
        return self._segment_names.get(metric, set())

    def refresh(self) -> None:
        """Learn what services with other plans have stored."""
        names = defaultdict(set)
        with self._database.reading() as connection:
            for metric, name in connection.execute(select(segment_names)):
                names[metric].add(name)
            keys = connection.execute(select(definitions.c.metric, definitions.c.digest)).all()
            for metric, digest in keys:
                if (metric, digest) not in self._parsed and (metric, digest) not in self._texts:
                    body = select(definitions.c.body).filter_by(metric=metric, digest=digest)
                    self._texts[metric, digest] = connection.execute(body).scalar_one()
        self._segment_names = names

    def _store(self, plan: Plan) -> None:
        # Sorted, so that services that start together cannot deadlock.
        bodies = sorted((*key, definition.to_json()) for key, definition in self._parsed.items())
        names = sorted(
            (metric.name, name) for metric in plan.metrics.values() for name in metric.by
        )
        with self._database.writing() as connection:
            for table, rows in ((definitions, bodies), (segment_names, names)):
                if rows:
                    insert = self._database.insert(table).values(rows)
                    connection.execute(insert.on_conflict_do_nothing())
