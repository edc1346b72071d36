"""Every one-, two- and three-way table of a joint metric."""

import itertools
from collections.abc import Sequence

import numpy as np

from hubbub.definition import Definition
from hubbub.kinds.joint import Joint
from hubbub_aggregator.joint.combinations import Combinations, covariance
from hubbub_aggregator.joint.results import Cell, JointEstimates, Table
from hubbub_aggregator.numbers.tally import Tally, clearly_active
from hubbub_aggregator.question import Question, by_definition
from hubbub_aggregator.results import Active, heading

MOST_WAYS = 3


def estimate(question: Question) -> JointEstimates:
    kind = question.metric.kind
    assert isinstance(kind, Joint)
    blank = JointEstimates(**heading(question))
    if not question.enough_data:
        return blank
    parts = [Combinations(*total) for total in by_definition(question.sketches).items()]
    count, stderr = Tally.total(part.tally((), {(): 0}) for part in parts).active
    tables = [
        table
        for ways in range(1, MOST_WAYS + 1)
        for fields in itertools.combinations(kind.fields, ways)
        if (table := _table(kind, fields, parts))
    ]
    active = Active.around(count, stderr, question.reports)
    return blank.model_copy(
        update={"active": active, "tables": tables, "enough_data": bool(tables)}
    )


def cell_variance(definition: Definition) -> float:
    """What one report adds to the variance of an empty combination's count."""
    assert isinstance(definition.kind, Joint)
    counts = np.zeros(len(definition.kind.labels) + 1)
    counts[0] = 1
    return float(covariance(definition, counts)[1, 1])


def _table(kind: Joint, fields: Sequence[str], parts: Sequence[Combinations]) -> Table | None:
    """From the definitions that have all these fields, so a plan may gain or lose one."""
    combinations = itertools.product(*(kind.choices[field].labels for field in fields))
    cells = {values: row for row, values in enumerate(combinations)}
    tallies = [part.tally(fields, cells) for part in parts if {*fields} <= {*part.kind.fields}]
    if not tallies or not clearly_active(*(tally := Tally.total(tallies)).active):
        return None
    stderrs = np.sqrt(tally.covariances[:, 0, 0].clip(0))
    figures = np.vstack([tally.means[:, 0], stderrs, tally.shares()]).T.tolist()
    return Table(
        fields=list(fields),
        cells=[
            Cell(values=list(values), count=count, stderr=stderr, share=share, low=low, high=high)
            for values, (count, stderr, share, low, high) in zip(cells, figures, strict=True)
        ],
    )
