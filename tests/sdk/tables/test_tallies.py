import re

import pytest

from hubbub.errors import FileError
from hubbub.kinds.emoji import Emoji
from hubbub.kinds.joint import Joint
from hubbub.kinds.number import Number
from hubbub.kinds.text import Text
from hubbub.tables import read_labels, to_csv
from hubbub.tables.reading import MAX_LINE_LENGTH
from hubbub.tables.tallies import read_tallies, read_tally

STEPS = Number(min=0, max=30_000)
QUERIES = {"news, today": 1200, "na": 3, "null": 2, "café": 40}
CLEAN = 'value,count\n"news, today",1200\nNA,3\nnull,2\ncafé,40\n'
SAVED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "semicolons": "value;count\nnews, today;1.200\nNA;3\nnull;2\ncafé;40\n",
    "tabs": "value\tcount\nnews, today\t1,200\nNA\t3\nnull\t2\ncafé\t40\n",
    "other headers": CLEAN.replace("value,count", " Value , COUNT ,,"),
    "other order": 'id,Count,Value\n1,1200,"news, today"\n2,3.0,NA\n3,2,null\n4,4e1,café\n',
    "a title": "Queries by value, January\n\n" + CLEAN,
    "a padded title": "Queries,\n,\n" + CLEAN,
    "a separator hint": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "repeated values": CLEAN.replace("café,40", "Café ,10\ncafe\u0301,15\ncafe\u0301,15"),
    "two exports joined": CLEAN.replace("null", "value,count\nnull"),
    "a closing total": CLEAN + "Total,1245\n\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(saved, form):
    assert read_tally(saved(SAVED[form]), Text()) == QUERIES


def test_total_is_a_value_unless_its_count_is_the_total(saved):
    assert read_tally(saved(CLEAN + "total,7\n"), Text()) == QUERIES | {"total": 7}


def test_a_plain_list_keeps_commas_quotes_and_words_that_look_missing(saved):
    path = saved('NA\n\nnews, today\nnull\n5" nail\n"a ""b"""\nna\n')
    assert read_labels(path, Text()) == ["na", "news, today", "null", '5" nail', 'a "b"']


@pytest.mark.parametrize(
    "content",
    [
        "id,steps\n1,8123.5\n2,\n3,950\n",
        "id;Steps\n1;8123,5\n2;NA\n3;950\n",
        "id;STEPS\n1;8.123,5\n2;-\n3;950\nTotal;9.073,5\n",
        'id,steps\n1,"8,123.5"\n2,n/a\n3,950\n',
        "id\tsteps\n1\t8\u202f123,5\n2\t\n3\t９５０\n",
        "Steps\n8123,5\nnull\n950\n",
    ],
)
def test_numbers_read_the_same_in_any_country(saved, content):
    assert read_tally(saved(content), STEPS, column="steps") == {8123.5: 1, None: 1, 950: 1}


@pytest.mark.parametrize(("decimal", "number"), [("point", 8.123), ("comma", 8123)])
def test_a_number_that_reads_both_ways_needs_its_mark_named(saved, decimal, number):
    path = saved("value\n950\n8.123\n")
    with pytest.raises(FileError, match=r"data.csv, line 3: .*--decimal"):
        read_tally(path, STEPS)
    assert read_tally(path, STEPS, decimal=decimal) == {950: 1, number: 1}


def test_a_joint_value_comes_from_a_column_for_each_field(saved):
    kind = Joint(fields={"sleep": ("short", "long"), "pace": ("low", "high")})
    path = saved("Pace,Sleep\nlow,long\nHIGH,short\n,short\n")
    assert read_tally(path, kind) == {"long|low": 1, "short|high": 1, None: 1}


REFUSED = {
    'line 1: no column is named "value" among: day, query': "day,query\n1,a\n2,b\n",
    "line 3: count: not a number": "value,count\n😂,1\n🔥,many\n",
    "line 2: count: use a whole number": "value,count\n😂,-1\n",
    "line 3: 3 cells under a header of 2": "value,count\n😂,1\na,b,1\n",
    "line 4: check the quotes": 'value,count\n"😂\n",1\n"🔥,2\n😂,3\n',
    'line 1: two columns are named "value"': "value,Value\n😂,🔥\n",
    "line 2: not a valid emoji, like most of the file": "value\nhello\nworld\n😂\n",
    'line 2: "value" could be a header or a value': "Emoji\nvalue\n😂\n",
    "line 2: longer than 1,048,576 characters": "😂\n" + "x" * 3 * MAX_LINE_LENGTH,
    'save it as "CSV UTF-8"': "value\n😂\n".encode("utf-16"),
    "it holds no values": "value,count\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_in_doubt_is_refused_with_its_line_and_the_cause(saved, message):
    with pytest.raises(FileError, match=f"data.csv.*{re.escape(message)}"):
        read_tally(saved(REFUSED[message]), Emoji())


def test_a_long_file_comes_in_parts_that_add_up(saved):
    rows = "".join(f"q{number},2\n" for number in range(100_000))
    parts = list(read_tallies(saved(f"value,count\n{rows}Total,200000\n"), Text()))
    assert len(parts) > 1
    assert sum(part.devices.total() for part in parts) == 200_000


def test_text_in_csv_cannot_become_a_formula():
    rows = [{"value": "=1+1", "count": -2.5}, {"value": '@a,"b"', "count": None}]
    assert to_csv(rows) == 'value,count\n\'=1+1,-2.5\n"\'@a,""b""",\n'
