"""Every mechanism on one scenario, and the one to use."""

from contextlib import suppress

from hubbub.definition import Definition
from hubbub.epsilon import to_units
from hubbub.errors import HubbubError
from hubbub.plan.loading import PlanTable
from hubbub.randomizers import randomizer_class
from hubbub_aggregator.advice.forecasts import Forecast, forecast_for, percent
from hubbub_aggregator.advice.scenario import Scenario
from hubbub_aggregator.advice.trust import TRUST, epsilon_before_shuffling
from hubbub_aggregator.results import Result

# Errors this close are a tie, which the smaller report wins.
_TIE = 1.03
# Its noise is low, but it is biased for values near the ends of the range.
_BIASED = "bipartite"
_MIN_REPORTS: int = PlanTable.model_fields["min_reports"].default
_CURVE_DEVICES = [10**power for power in range(3, 10)]


class MechanismAdvice(Result):
    mechanism: str
    stderr: float
    detectable_share: float
    bytes: int
    # None when no fleet is large enough.
    devices_needed: int | None


class TrustModel(Result):
    model: str
    # What a report spends on the device. Central collection adds no noise there.
    local_epsilon: float | None
    stderr: float
    detectable_share: float
    trusts: str


class Curve(Result):
    devices: list[int]
    shares: dict[str, list[float]]


class Advice(Result):
    devices: int
    goal: float
    recommended: str
    meets_goal: bool
    headline: str
    verdict: str
    explanation: str
    mechanisms: list[MechanismAdvice]
    trust_models: list[TrustModel]
    curve: Curve
    plan_entry: str


def advise(scenario: Scenario) -> Advice:
    forecasts = _ranked_forecasts(scenario, scenario.epsilon)
    rows = [_mechanism_advice(scenario, forecast) for forecast in forecasts]
    trust_models = _trust_models(scenario, forecasts[0])
    meets_goal = rows[0].detectable_share <= scenario.goal and scenario.reports >= _MIN_REPORTS
    sizes = sorted({*_CURVE_DEVICES, scenario.devices})
    return Advice(
        devices=scenario.devices,
        goal=scenario.goal,
        recommended=rows[0].mechanism,
        meets_goal=meets_goal,
        headline="This will work." if meets_goal else "This fleet is too small.",
        verdict=_verdict(scenario, forecasts[0], rows[0], shuffled=trust_models[1]),
        explanation=forecasts[0].explanation,
        mechanisms=rows,
        trust_models=trust_models,
        curve=Curve(
            devices=sizes,
            shares={
                row.mechanism: [forecast.detectable_share(size * scenario.days) for size in sizes]
                for row, forecast in zip(rows, forecasts, strict=True)
            },
        ),
        plan_entry=scenario.plan_entry(rows[0].mechanism),
    )


def _ranked_forecasts(scenario: Scenario, epsilon: float) -> list[Forecast]:
    """With default settings, best first. A plan's `auto` leads if it ties or meets the goal."""
    kind = scenario.build_kind()
    forecasts = []
    for mechanism in kind.mechanisms:
        settings = randomizer_class(kind, mechanism).Settings()
        # A mechanism that cannot carry this size or epsilon is no option.
        with suppress(ValueError):
            definition = Definition(kind, mechanism, settings, to_units(epsilon))
            _ = definition.randomizer
            forecasts.append(forecast_for(definition, scenario.active_share, scenario.size))
    if not forecasts:
        raise HubbubError("no mechanism can carry a domain of this size at this epsilon")
    shares = {one.definition.mechanism: one.detectable_share(scenario.reports) for one in forecasts}
    tied = _TIE * min(share for mechanism, share in shares.items() if mechanism != _BIASED)

    def rank(forecast: Forecast) -> tuple[bool, bool, float, int]:
        mechanism, width = forecast.definition.mechanism, forecast.definition.randomizer.width
        good_enough = shares[mechanism] <= max(tied, scenario.goal)
        preferred = good_enough and mechanism == kind.auto(epsilon)
        return not preferred, mechanism == _BIASED, max(shares[mechanism], tied), width

    return sorted(forecasts, key=rank)


def _mechanism_advice(scenario: Scenario, forecast: Forecast) -> MechanismAdvice:
    reports = scenario.reports
    return MechanismAdvice(
        mechanism=forecast.definition.mechanism,
        stderr=forecast.stderr(reports),
        detectable_share=forecast.detectable_share(reports),
        bytes=forecast.definition.randomizer.width,
        devices_needed=forecast.devices_needed(scenario.goal, scenario.days, _MIN_REPORTS),
    )


def _trust_models(scenario: Scenario, local: Forecast) -> list[TrustModel]:
    reports = scenario.reports
    relaxed = epsilon_before_shuffling(scenario.epsilon, scenario.devices)
    randomized = {"local": local, "shuffled": _ranked_forecasts(scenario, relaxed)[0]}
    figures: list[tuple[str, float | None, float, float]] = [
        (model, one.definition.epsilon, one.stderr(reports), one.detectable_share(reports))
        for model, one in randomized.items()
    ]
    central = local.central_stderr(reports, scenario.days)
    figures.append(("central", None, central, local.share_of(central, reports)))
    return [
        TrustModel(
            model=model,
            local_epsilon=epsilon,
            stderr=stderr,
            detectable_share=share,
            trusts=TRUST[model],
        )
        for model, epsilon, stderr, share in figures
    ]


def _verdict(
    scenario: Scenario, forecast: Forecast, best: MechanismAdvice, shuffled: TrustModel
) -> str:
    span = "one day" if scenario.days == 1 else f"{scenario.days:,} days"
    sentences = [
        f"With {best.mechanism}, {scenario.devices:,} devices over {span} "
        f"{forecast.describe(best.detectable_share)}."
    ]
    if scenario.reports < _MIN_REPORTS:
        sentences = [f"Nothing is estimated from fewer than {_MIN_REPORTS} reports."]
    goal = f"Your goal of {percent(scenario.goal)}"
    if best.devices_needed is None:
        sentences.append(f"{goal} is beyond any fleet at this epsilon.")
    else:
        sentences.append(f"{goal} needs about {best.devices_needed:,} devices.")
    if shuffled.detectable_share <= scenario.goal < best.detectable_share:
        sentences.append("With a shuffler, the fleet that you have would reach it.")
    return " ".join(sentences)
