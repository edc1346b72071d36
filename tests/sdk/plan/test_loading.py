import re

import pytest

from hubbub.errors import PlanError
from hubbub.plan import load_plan, parse_plan
from hubbub.plan.loading import MAX_PLAN_BYTES
from tests.support.plans import metric_with, plan_text

FLAG = plan_text('kind = "flag"')

MISTAKES = {
    'metrics.m.kind: no such kind; did you mean "emoji"': plan_text('kind = "Emojis"'),
    'metrics.m.kin: unknown key; did you mean "kind"': plan_text('kin = "flag"'),
    'metrics.m.wieght: unknown key; did you mean "weight"': FLAG + "wieght = 2",
    "metrics.m.max: this key is required": plan_text('kind = "number"\nmin = 0'),
    "metrics.m: `max` must be above `min`": plan_text('kind = "number"\nmin = 5\nmax = 5'),
    "metrics.m.mechanism: this metric can use only auto, rr": FLAG + 'mechanism = "cms"',
    "metrics.m.values: should be a list": plan_text('kind = "choice"\nvalues = "a, b"'),
    "metrics.m.by: [segments] has no": FLAG + 'by = ["locale"]',
    "metrics.m.category: no such category": FLAG.replace('category = "c"', 'category = "d"'),
    "metrics.m.values_file: absent.csv: No such file": plan_text(
        'kind = "choice"\nvalues_file = "absent.csv"'
    ),
    "metrics.m.settings.buckets: must be a power of two, such as 1024": plan_text(
        'kind = "emoji"\nmechanism = "hcms"\nsettings = {buckets = 1000}'
    ),
    "metrics.m: rows × buckets may be at most": plan_text(
        'kind = "emoji"\nmechanism = "cms"\nsettings = {rows = 65536, buckets = 65536}'
    ),
    "metrics.m: remember needs 2 or more cohorts": plan_text(
        'kind = "text"\nmechanism = "rappor"\nsettings = {remember = true, cohorts = 1}'
    ),
    "categories.spare: no metric uses it": FLAG + "[categories.spare]\ndaily_epsilon = 1",
    "categories.c.daily_epsilon: should be a valid number": plan_text('kind = "flag"', '"4"'),
    "late_days: lower it to retention_days (3)": "retention_days = 3\n" + FLAG,
    "segments.top: the estimates API uses this name": FLAG + '[segments]\ntop = ["a"]',
    "not valid TOML: Expected newline or end of document after a statement (at line 3": plan_text(
        'kind = "flag"', "0,5"
    ),
    "name: this key is required": "",
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_names_its_key_and_the_mend(message):
    with pytest.raises(PlanError, match=re.escape(message)):
        parse_plan(MISTAKES[message])


def test_a_plan_from_a_windows_editor_means_the_same(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_text(plan_text('kind = "choice"\nvalues = ["é", "b"]'), "utf-8-sig", newline="\r\n")
    clean = metric_with('kind = "choice"\nvalues = ["é", "b"]')
    assert load_plan(path).metrics["m"].definition == clean.definition


def test_paths_are_relative_to_the_plan_and_a_list_in_a_file_has_the_same_digest(tmp_path):
    (tmp_path / "values.csv").write_text("Value;Note\r\na;x\r\n;\r\nNA;y\r\nA;again\r\n")
    (tmp_path / "plan.toml").write_text(plan_text('kind = "choice"\nvalues_file = "values.csv"'))
    listed = metric_with('kind = "choice"\nvalues = ["a", "NA"]')
    assert load_plan(tmp_path / "plan.toml").metrics["m"].definition == listed.definition


def test_a_device_needs_no_candidates_and_they_are_no_part_of_the_digest():
    with_file = metric_with('kind = "text"\ncandidates_file = "absent.txt"')
    assert with_file.definition == metric_with('kind = "text"').definition


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "`hubbub init` writes a plan"),
        (FLAG.encode("utf-16"), "save it as UTF-8"),
        (b"#" * (MAX_PLAN_BYTES + 1), "larger than 4 MiB"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
    ],
    ids=["missing", "utf-16", "huge", "deep"],
)
def test_an_unreadable_plan_is_refused_by_name(tmp_path, content, message):
    path = tmp_path / "plan.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(PlanError, match=f"plan.toml: .*{message}"):
        load_plan(path)
