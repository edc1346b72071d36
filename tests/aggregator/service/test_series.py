from datetime import timedelta

from hubbub_aggregator import frequencies
from hubbub_aggregator.service import series
from tests.support.servers import run_servers
from tests.support.service_plan import NOON, write_plan


def test_only_the_day_that_changed_is_decoded_again(tmp_path, monkeypatch):
    decoded, decode = [], frequencies.series

    def spy(question, values):
        decoded.extend(sketch.day for sketch in question.sketches)
        return decode(question, values)

    def reports_by_day(**query):
        servers.settle()
        [line] = servers.get("/v1/metrics/fruit/series", value="Fig", **query)["series"]
        return [point["reports"] for point in line["points"]]

    monkeypatch.setattr(frequencies, "series", spy)
    with run_servers(write_plan(tmp_path), tmp_path, clock=lambda: NOON) as servers:
        for age, count in enumerate((200, 300, 50)):
            servers.upload("fruit", ["fig"] * count, servers.today - timedelta(age))
        assert reports_by_day() == [300, 200]

        decoded.clear()
        servers.upload("fruit", ["fig"] * 150, segment={"locale": "fr"})
        assert reports_by_day() == [300, 350]
        assert decoded == [servers.today]

        monkeypatch.setattr(series, "MAX_CACHED_POINTS", 0)
        assert reports_by_day(locale="fr") == [150]
        assert reports_by_day(locale="other") == [300, 200]
