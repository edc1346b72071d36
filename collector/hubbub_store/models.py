"""Published models, and how much of each sketch has gone into them."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from hubbub.kinds.vector import Vector
from hubbub.learning.model import Model
from hubbub.plan import Metric
from hubbub_store.database import Database
from hubbub_store.schema import applied, models
from hubbub_store.sketch_key import SketchKey


class Lineage(NamedTuple):
    """A plan that changes a metric's `size` starts a new model, and keeps the old one."""

    metric: str
    size: int

    @classmethod
    def of(cls, metric: Metric) -> "Lineage":
        assert isinstance(metric.kind, Vector)
        return cls(metric.name, metric.kind.size)


class Step(NamedTuple):
    version: int
    reports: int
    stale: int
    step_norm: float
    evaluation: str = "{}"


class Watermark(NamedTuple):
    """A sketch as it was when a step read it. What it has gained since is not applied yet."""

    reports: int
    counters: bytes


def read_version(connection: Connection, lineage: Lineage, version: int) -> Model | None:
    if version == 0:
        return Model.initial(*lineage)
    query = select(models.c.weights).filter_by(**lineage._asdict(), version=version)
    weights = connection.scalar(query)
    return Model(metric=lineage.metric, version=version, float32=weights) if weights else None


def read_newest(connection: Connection, lineage: Lineage) -> Model:
    query = select(models.c.version, models.c.weights).filter_by(**lineage._asdict())
    row = connection.execute(query.order_by(models.c.version.desc()).limit(1)).first()
    if row is None:
        return Model.initial(*lineage)
    return Model(metric=lineage.metric, version=row.version, float32=row.weights)


def read_steps(connection: Connection, lineage: Lineage) -> list[Step]:
    query = select(*(models.c[name] for name in Step._fields)).filter_by(**lineage._asdict())
    return [Step(*row) for row in connection.execute(query.order_by(models.c.version))]


def read_applied_sizes(connection: Connection, metric: str) -> dict[SketchKey, int]:
    columns = (applied.c[name] for name in (*SketchKey._fields, "reports"))
    rows = connection.execute(select(*columns).filter_by(metric=metric))
    return {SketchKey.of(row): row.reports for row in rows}


def read_applied_counters(connection: Connection, key: SketchKey) -> bytes | None:
    counters: bytes | None = connection.scalar(
        select(applied.c.counters).where(key.matches(applied))
    )
    return counters


def publish(
    database: Database,
    lineage: Lineage,
    step: Step,
    weights: bytes,
    watermarks: Mapping[SketchKey, Watermark],
) -> bool:
    """Store a version with all that it used up, unless another worker has published it first."""
    new_model = database.insert(models).values(
        **lineage._asdict(), **step._asdict(), weights=weights
    )
    mark = database.insert(applied)
    mark = mark.on_conflict_do_update(
        index_elements=SketchKey._fields,
        set_={name: mark.excluded[name] for name in Watermark._fields},
    )
    with database.writing() as connection:
        if not connection.scalar(new_model.on_conflict_do_nothing().returning(models.c.version)):
            return False
        connection.execute(mark, [k._asdict() | w._asdict() for k, w in watermarks.items()])
    return True


def write_evaluation(database: Database, lineage: Lineage, version: int, evaluation: str) -> None:
    statement = update(models).filter_by(**lineage._asdict(), version=version)
    with database.writing() as connection:
        connection.execute(statement.values(evaluation=evaluation))
