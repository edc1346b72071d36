"""The one entry to estimation, for HTTP, files and the simulator alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pkgutil import resolve_name

from hubbub.kinds import Kind
from hubbub_aggregator.question import Question, Sketch
from hubbub_aggregator.results import Estimates

_FAMILIES = {"number": "numbers", "joint": "joint", "vector": "vectors"}


def family(kind: Kind) -> str:
    """The package that estimates this kind."""
    if getattr(kind, "discover", False):
        return "discovery"
    return _FAMILIES.get(kind.name, "frequencies")


def estimate(question: Question) -> Estimates:
    """Answer from every definition of the metric that measures the same sort of thing.

    After a plan turns a number into a choice, say, the older counters stay in the store, and an
    aggregator that is given the older plan answers from them.
    """
    own = family(question.metric.kind)

    def comparable(sketches: Sequence[Sketch]) -> list[Sketch]:
        return [
            sketch for sketch in sketches if _sort(family(sketch.definition.kind)) == _sort(own)
        ]

    estimator: Callable[[Question], Estimates] = resolve_name(f"hubbub_aggregator.{own}:estimate")
    return estimator(
        replace(
            question, sketches=comparable(question.sketches), context=comparable(question.context)
        )
    )


def _sort(name: str) -> str:
    # Turning `discover` on or off keeps counting the same strings.
    return "frequencies" if name == "discovery" else name
