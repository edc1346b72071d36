"""Where the reports are, for Prometheus. It is read from the database, so restarts lose nothing."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from hubbub_store import Database
from hubbub_store.mixing.fates import take_census


class CensusMetrics(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        census = take_census(self._database)
        yield GaugeMetricFamily("hubbub_shuffler_held_reports", "In pools.", census.held)
        yield GaugeMetricFamily(
            "hubbub_shuffler_outgoing_reports", "Mixed, and not yet passed on.", census.outgoing
        )
        gone = CounterMetricFamily("hubbub_shuffler_reports", "No longer here.", labels=["outcome"])
        for fate, reports in census.gone.items():
            gone.add_metric([fate.value], reports)
        yield gone
