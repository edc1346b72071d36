"""What the batches that were really mixed allow us to say of an estimate's reports."""

from collections.abc import Iterable

from hubbub.definition import Definition
from hubbub.plan import Metric, Plan
from hubbub_aggregator.accounting.amplification import shuffled_epsilon
from hubbub_aggregator.accounting.mechanisms import bound_for
from hubbub_aggregator.results import Amplification

ASSUMPTIONS = (
    "The other devices in the batch are real and honest, and at least one shuffler mixes "
    "faithfully and does not collude with the analyst. Otherwise only the local ε holds."
)


def amplification_of(
    plan: Plan, metric: Metric, batches: Iterable[tuple[Definition, int]]
) -> Amplification | None:
    """The worst loss of any one report, given the smallest batch of each sketch.

    None when there is no batch, or one whose mechanism has no bound.
    """
    smallest: dict[Definition, int] = {}
    for definition, size in batches:
        smallest[definition] = min(size, smallest.get(definition, size))
    if plan.shuffle is None or not smallest:
        return None
    losses = []
    for definition, size in smallest.items():
        if (bound := bound_for(definition)) is None:
            return None
        losses.append((shuffled_epsilon(bound, size, plan.shuffle.delta), size, bound.name))
    epsilon, size, name = max(losses)
    assumptions = ASSUMPTIONS
    if (slots := plan.categories[metric.category].reports_per_day) > 1:
        assumptions += f" It is the loss of one report, and a device sends {slots} a day."
    return Amplification(
        epsilon=epsilon,
        delta=plan.shuffle.delta,
        smallest_batch=size,
        bound=name,
        assumptions=assumptions,
    )
