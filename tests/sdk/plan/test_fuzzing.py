"""Any plan either loads, and then makes reports, or is refused with a PlanError."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.entropy import Entropy
from hubbub.errors import PlanError
from hubbub.plan import Category, parse_plan
from hubbub.plan.loading import PlanTable
from hubbub.plan.metric import MetricTable
from hubbub.randomizers import randomizer_class
from tests.support.mechanisms import CASES
from tests.support.plans import plan_text

NUMBERS = f"0 1 -1 2 3 7 64 0.5 1e-300 1e300 -1e300 nan inf {2**63} {'9' * 5000}"
TEXTS = ["", " ", "a", "c", "m", "other", "auto", "last", "/", "\0", "é", "a|b"]
SCALARS = st.sampled_from([*NUMBERS.split(), "true", "2027-01-02", *map(json.dumps, TEXTS)])
NAMES = st.sampled_from(["a", "b", "c", "m", '""', "locale"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(NAMES, inner, max_size=2).map(
            lambda table: f"{{{', '.join(f'{key} = {value}' for key, value in table.items())}}}"
        )
    ),
    max_leaves=4,
)


def set_key(text, table, key, value):
    """The plan with `key` of `table` replaced or added."""
    head, header, rest = text.partition(f"[{table}]\n") if table else ("", "", text)
    lines = [line for line in rest.splitlines() if not line.startswith(f"{key} =")]
    return head + header + "\n".join([f"{key} = {value}", *lines])


@st.composite
def plans(draw):
    case = draw(st.sampled_from(CASES))
    kind = case.metric().kind
    tuning = randomizer_class(kind, case.mechanism).Settings.model_fields
    places = [
        *(("", key) for key in PlanTable.model_fields),
        *(("categories.c", key) for key in Category.model_fields),
        *(("metrics.m", key) for key in (*MetricTable.model_fields, *type(kind).model_fields)),
        *(("metrics.m", f"settings.{key}") for key in [*tuning] * 4),
    ]
    text = plan_text(case.keys)
    for table, key in draw(st.lists(st.sampled_from(places), min_size=1, max_size=2)):
        text = set_key(text, table, key, draw(SCALARS | VALUES))
    return text


@settings(derandomize=True, deadline=None, max_examples=400)
@given(plans() | st.text())
def test_a_plan_works_or_is_refused(text):
    try:
        plan = parse_plan(text)
    except PlanError as error:
        assert "\n" not in str(error)
        return
    for definition in plan.metrics["m"].definitions.values():
        randomizer = definition.randomizer
        assert randomizer.well_formed(
            randomizer.split(randomizer.report(None, Entropy.system()))
        ).all()
        assert randomizer.epsilon <= definition.epsilon
