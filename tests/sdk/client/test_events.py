"""Which event a slot keeps, and which spellings are one value."""

import math
from collections import Counter

import pytest
from scipy import stats

from hubbub.plan import parse_plan
from hubbub.testing import RecordingClient
from tests.support.devices import CLEAR, LETTERS, device_plan, letters_in

MANY_CLEAR = "daily_epsilon = 1400\nreports_per_day = 100"


def test_every_event_is_equally_likely_to_be_kept_across_saves_and_runs(app):
    app.plan = device_plan(MANY_CLEAR)
    for _ in range(2):
        with app.start() as client:
            for _ in range(300):
                client.record("m", "a")
        with app.start() as client:
            for _ in range(100):
                client.record("m", "b")
            client.tick()
            for letter in "b" * 50 + "c" * 150:
                client.record("m", letter)
        app.send_day()
        app.clock.advance(days=1)
    kept = Counter(letters_in(app.collector.envelopes))
    assert kept.total() == 200
    # Fails by chance once in a million runs.
    assert (
        stats.chisquare([kept[letter] for letter in "abc"], [100, 50, 50], sum_check=False)[1]
        > 1e-6
    )


def test_the_first_event_always_replaces_nothing(app):
    app.plan = device_plan(CLEAR)
    assert letters_in(app.send_day("b")) == ["b"]
    app.clock.advance(days=1)
    assert letters_in(app.send_day()) == [None]


def test_keep_last_takes_the_latest_event_whichever_process_saves_last(app):
    app.plan = device_plan(CLEAR, LETTERS + '\nkeep = "last"')
    early, late = app.start(), app.start()
    early.record("m", "a")
    app.clock.advance(60)
    for letter in "b" * 200 + "c":
        late.record("m", letter)
    late.close()
    early.close()
    assert letters_in(app.send_day()) == ["c"]


def test_events_go_to_the_day_they_happened_on(app):
    app.plan = device_plan(CLEAR)
    client = app.start()
    client.record("m", "a")
    app.clock.advance(days=1)
    client.record("m", "b")
    client.close_day()
    client.flush()
    by_day = sorted(app.collector.envelopes, key=lambda envelope: envelope.day)
    assert letters_in(by_day) == ["a", "b"]


def test_an_event_never_opens_a_day(app):
    client = app.start()
    app.clock.advance(days=1)
    client.record("m", "a")
    app.clock.advance(days=1)
    client.close_day()
    client.flush()
    assert sorted(envelope.day.day for envelope in app.collector.envelopes) == [10, 12]


def test_events_after_close_day_are_dropped(app):
    app.plan = device_plan(CLEAR)
    client = app.start()
    assert client.has_slot("m")
    assert client.close_day()
    assert not client.has_slot("m")
    client.record("m", "a")
    app.clock.advance(days=1)
    client.close_day()
    client.flush()
    assert letters_in(app.collector.envelopes) == [None, None]


def test_bad_steps_are_dropped_or_clamped_and_counted(app):
    app.plan = device_plan(metric='kind = "number"\nmin = 0\nmax = 30000')
    client = app.start()
    for value in (math.nan, math.inf, "8,123", None, -5, 1e308):
        client.record("m", value)
    client.record("misspelt", 1)
    client.record(["unhashable"], 1)
    assert (client.diagnostics().invalid, client.diagnostics().unknown) == ({"m": 4}, 2)
    assert recorded('kind = "number"\nmin = 0\nmax = 30000', -5, 1e308) == [0, 30000]


def test_an_ignored_string_is_neither_an_event_nor_a_fault(app):
    keys = 'kind = "text"\ndiscover = true\nignore = ["the"]'
    app.plan = device_plan(metric=keys)
    client = app.start()
    client.record("m", "The")
    assert client.diagnostics().invalid == {}
    assert recorded(keys, "The", "news") == ["news"]


def recorded(keys, *values):
    with RecordingClient(parse_plan(device_plan(metric=keys))) as client:
        for value in values:
            client.record("m", value)
        return client.recorded("m")


@pytest.mark.parametrize(
    "spellings",
    [
        ("\u2764", "\u2764\ufe0f"),
        ("\u2615", "\u2615\ufe0f"),
        ("🙌", "🙌🏻", "🙌🏿"),
        ("🏋\ufe0f\u200d♀\ufe0f", "🏋🏽\u200d♀\ufe0f", "🏋\u200d♀"),
        ("🇫🇷", " 🇫🇷 "),
    ],
)
def test_an_emoji_is_one_event_with_one_key_and_no_skin_tone(spellings):
    events = recorded('kind = "emoji"', *spellings)
    assert len(events) == len(spellings)
    assert len(set(events)) == 1
    assert not any("\U0001f3fb" <= character <= "\U0001f3ff" for character in events[0])


def test_text_has_one_key_on_devices_and_in_candidate_lists(tmp_path):
    spellings = ["caf\xe9", "cafe\u0301", "Café ", "ｃａｆé"]
    assert recorded('kind = "text"', *spellings) == ["café"] * 4
    (tmp_path / "words.txt").write_text("\n".join(spellings), "utf-8")
    keys = 'kind = "text"\ncandidates_file = "words.txt"'
    assert parse_plan(device_plan(metric=keys), tmp_path).metrics["m"].candidates() == ["café"]
