"""Privacy accounting: what shuffling saves, and what many reports cost together."""

from hubbub_aggregator.accounting.amplification import local_epsilon_for, shuffled_epsilon
from hubbub_aggregator.accounting.batches import amplification_of
from hubbub_aggregator.accounting.bounds import Bound, Favoured, blanket, clones, variation_ratio
from hubbub_aggregator.accounting.composition import composed_epsilon
from hubbub_aggregator.accounting.mechanisms import bound_for, mechanism_bounds

__all__ = [
    "Bound",
    "Favoured",
    "amplification_of",
    "blanket",
    "bound_for",
    "clones",
    "composed_epsilon",
    "local_epsilon_for",
    "mechanism_bounds",
    "shuffled_epsilon",
    "variation_ratio",
]
