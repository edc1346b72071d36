"""The tightest valid bound for each of Hubbub's randomizers."""

import math
from collections.abc import Callable
from typing import Any

from hubbub.definition import Definition
from hubbub.epsilon import MAX_REPORT_EPSILON, MIN_REPORT_EPSILON, to_units
from hubbub.errors import HubbubError
from hubbub.kinds import Kind, kind_class
from hubbub.kinds.choice import MAX_VALUES
from hubbub.randomizers import randomizer_class
from hubbub_aggregator.accounting import limits
from hubbub_aggregator.accounting.bounds import Bound, Favoured, blanket, clones

# Past a few hundred values, a longer list hardly moves the bound.
DEFAULT_DOMAIN = 1000
# A mechanism that is not named here is built for a choice.
_KIND_KEYS: dict[tuple[str, ...], tuple[str, dict[str, Any]]] = {
    ("prefix", "sfp"): ("text", {"discover": True}),
    ("square_wave", "piecewise", "bipartite", "laplace"): ("number", {"min": 0, "max": 1}),
    ("privunit",): ("vector", {"size": 1}),
}
_FOR_LISTS = ("rr", "unary", "projective", "cms", "hcms", "rappor")
MECHANISMS = _FOR_LISTS + sum(_KIND_KEYS, ())


def bound_for(definition: Definition) -> Bound | None:
    """None where no bound is known to hold: each needs fresh noise, and a delta of zero."""
    randomizer = definition.randomizer
    if randomizer.delta or getattr(randomizer, "remember", False):
        return None
    return _bound(definition)


def mechanism_bounds(mechanism: str, domain: int | None = None) -> Callable[[float], Bound]:
    """From a local epsilon to the bound of a mechanism with its default settings.

    `domain` is the length of its list of values, to which every randomizer adds "nothing".
    """
    kind = _kind_for(mechanism, domain)
    settings = randomizer_class(kind, mechanism).Settings()

    def bound_at(epsilon: float) -> Bound:
        limits.check_range("a mechanism's epsilon", epsilon, MIN_REPORT_EPSILON, MAX_REPORT_EPSILON)
        try:
            return _bound(Definition(kind, mechanism, settings, to_units(epsilon)))
        except ValueError as error:
            raise HubbubError(str(error)) from None

    return bound_at


def _bound(definition: Definition) -> Bound:
    """The blanket where every report has one of two chances, and otherwise clones.

    A hash row, level or seed that is drawn apart from the value leaves the shape as it is, and a
    collision only adds overlap. Merging outputs is post-processing, and so are the few extra
    flips that come of rounding a rate up.
    """
    randomizer: Any = definition.randomizer
    epsilon = definition.epsilon
    match definition.mechanism:
        case "unary":
            return blanket(epsilon, _one_bit(1 / (1 + math.exp(epsilon))))
        case "cms":
            return blanket(epsilon, _one_bit(1 / (1 + math.exp(epsilon / 2))))
        case "hcms":
            # Two rows of a Hadamard matrix agree in half of its columns.
            return blanket(epsilon, _one_bit(0.5))
        case "rappor" if randomizer.hashes == 1:
            return blanket(randomizer.epsilon, _one_bit(float(randomizer.zero_rate)))
        case "projective" | "prefix":
            space = randomizer.geometry
            shape = Favoured(space.favoured / space.points, space.overlap / space.points)
            return blanket(epsilon, shape)
        case "rr" | "square_wave" | "piecewise" | "bipartite" | "privunit":
            boost = randomizer.boost
            return blanket(epsilon, Favoured(boost.favoured / boost.outputs, 0))
    return clones(epsilon)


def _kind_for(mechanism: str, domain: int | None) -> Kind:
    if mechanism not in MECHANISMS:
        raise HubbubError(f"shuffling has a bound for these mechanisms: {', '.join(MECHANISMS)}")
    for mechanisms, (name, keys) in _KIND_KEYS.items():
        if mechanism in mechanisms:
            if domain is not None:
                raise HubbubError(f"only these have a domain: {', '.join(_FOR_LISTS)}")
            return kind_class(name)(**keys)
    if domain is None:
        # The shortest list is the worst for rr, so its bound holds for any.
        domain = 1 if mechanism == "rr" else DEFAULT_DOMAIN
    limits.check_range("the domain", domain, 1, MAX_VALUES)
    return kind_class("choice").model_validate({"values": tuple(map(str, range(domain)))})


def _one_bit(rate: float) -> Favoured:
    """A value favours the reports in which its own bit is set, as noise sets it at `rate`."""
    return Favoured(rate, rate**2)
