"""Every kind with every mechanism that can carry it, each with two values to record."""

from dataclasses import dataclass

from hubbub.kinds import KINDS
from tests.support.plans import metric_with

_FRUIT = '["apple", "banana", "cherry", "damson", "elder", "fig", "grape", "kiwi", "lime"]'
# A kind's keys, a common value and a rarer one.
_EXAMPLES = {
    "flag": ('kind = "flag"', "true", "false"),
    "choice": (f'kind = "choice"\nvalues = {_FRUIT}', "fig", "lime"),
    "emoji": ('kind = "emoji"', "😂", "🔥"),
    "text": ('kind = "text"', "weather", "café"),
    "discover": ('kind = "text"\ndiscover = true\nmax_length = 8', "weather", "news"),
    "number": ('kind = "number"\nmin = 0\nmax = 100', 30.0, 80.0),
    "joint": ('kind = "joint"\nfields = {a = ["x", "y"], b = ["u", "v", "w"]}', "x|w", "y|u"),
    "vector": ('kind = "vector"\nsize = 4', (0.6, 0.0, -0.8, 0.0), (0.0, 0.5, 0.0, 0.0)),
}
assert _EXAMPLES.keys() >= set(KINDS)


@dataclass(frozen=True)
class Case:
    kind: str
    mechanism: str

    def __str__(self):
        return f"{self.kind}-{self.mechanism}"

    @property
    def keys(self):
        """The metric's table, without its category."""
        return f'{_EXAMPLES[self.kind][0]}\nmechanism = "{self.mechanism}"'

    @property
    def values(self):
        return _EXAMPLES[self.kind][1:]

    def metric(self, epsilon=4):
        return metric_with(self.keys, epsilon)


CASES = [
    Case(kind, mechanism)
    for kind, (keys, *_) in _EXAMPLES.items()
    for mechanism in metric_with(keys).kind.mechanisms
]
