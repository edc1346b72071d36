import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.definition import Definition
from hubbub.errors import PlanError
from hubbub.kinds.text import Text
from hubbub.randomizers.tree_code import most_bytes, to_bytes, to_text
from tests.support.plans import metric_with


def text_metric(keys):
    return metric_with(f'kind = "text"\n{keys}')


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("Café ", "café"),
        ("cafe\u0301", "café"),
        ("ＣＡＦＥ", "cafe"),
        ("abcde", "abcde"),
        ("abcdef", "abcde…"),
        ("ab…", "ab..."),
        (" \u200b", None),
        (7, None),
    ],
)
def test_a_text_has_one_form_and_only_a_cut_one_ends_in_the_mark(raw, expected):
    assert Text(max_length=5).canonical(raw) == expected


@pytest.mark.parametrize(
    ("written", "characters"),
    [("a-e", "abcde"), ("A-C 0-1", " 01abc"), ("-.a", "-.a"), ("cba-", "-abc"), ("ßé", "sé")],
)
def test_an_alphabet_takes_ranges_and_reads_back_as_itself(written, characters):
    definition = text_metric(f'alphabet = "{written}"').definition
    assert definition.kind.alphabet == characters
    assert Definition.from_json(definition.to_json()).digest == definition.digest


@pytest.mark.parametrize(
    ("alphabet", "cause"),
    [('""', "list the characters"), ('"z-a"', "runs backwards"), ('["a"]', "valid string")],
)
def test_a_bad_alphabet_is_refused_with_the_cause(alphabet, cause):
    with pytest.raises(PlanError, match=f"metrics.m.alphabet.*{cause}"):
        text_metric(f"alphabet = {alphabet}")


def test_text_outside_the_alphabet_is_invalid_rather_than_mangled():
    kind = Text(alphabet="a-z", max_length=4)
    assert [kind.canonical(raw) for raw in ("Tea", "thé", "a b", "teas?")] == [
        "tea",
        None,
        None,
        "teas…",
    ]


def test_ignored_texts_match_in_any_spelling_and_differ_from_invalid_ones():
    kind = Text(alphabet="a-z", ignore=("Google", "ñ"))
    assert [kind.canonical(raw) for raw in (" GOOGLE", "bing")] == [None, "bing"]
    assert [kind.ignores(raw) for raw in (" GOOGLE", "bing", "ñ", 7)] == [True, False, False, False]


def test_the_digest_follows_what_is_ignored_but_not_how_it_is_written():
    one, same, other = (
        text_metric(f"ignore = {listed}").definition.digest
        for listed in ('["a", "b"]', '["B", "a", "b"]', '["a"]')
    )
    assert one == same != other


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(max_size=12) | st.text("aé e\u0301😂….", max_size=12), st.integers(1, 6))
def test_a_canonical_text_is_its_own_form_and_survives_the_tree_code(raw, length):
    kind = Text(max_length=length)
    if text := kind.canonical(raw):
        (sent,) = to_bytes([text])
        assert kind.canonical(text) == text == to_text(sent)
        assert len(sent) <= most_bytes(kind)
