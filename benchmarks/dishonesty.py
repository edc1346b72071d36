"""What 1,000 dishonest devices do to one day's estimates of a million honest ones.

Each figure compares two runs with one seed, with and without them, so the honest reports are the
same and their noise cancels. The emoji is 🦑, which no honest device holds. The number is a day's
steps from 0 to 40,000, and the dishonest devices claim 40,000.
"""

from datetime import date

from benchmarks.harness import print_table
from hubbub.plan import parse_plan
from hubbub_aggregator.results import Z_95
from hubbub_sim.dishonesty import Attack
from hubbub_sim.fleet import Fleet
from hubbub_sim.pipelines import LocalPipeline
from hubbub_sim.simulation import Simulation
from tests.support.plans import plan_text

HONEST, DISHONEST = 1_000_000, 1000
EMOJI = "🦑"
STEPS = 'kind = "number"\nmin = 0\nmax = 40000\nunit = "steps"'


def three_runs(keys, epsilon, value):
    """The estimates with no dishonest devices, with liars and with forgers."""
    plan = parse_plan(plan_text(keys, epsilon))
    for attacks in ([], *([Attack("m", value, DISHONEST, forged)] for forged in (False, True))):
        with LocalPipeline(plan) as pipeline:
            fleet = Fleet(plan, HONEST, offline_share=0, attacks=attacks)
            Simulation(fleet, pipeline, days=1, seed=1).run()
            yield pipeline.estimates(plan.metrics["m"], (date.min, date.max), unlisted=(), top=0)


def emoji_row(mechanism, epsilon):
    honest, lied, forged = (
        next(row for row in body["estimates"] if row["value"] == EMOJI)
        for body in three_runs(f'kind = "emoji"\nmechanism = "{mechanism}"', epsilon, EMOJI)
    )
    return {
        "Mechanism": f"`{mechanism}`",
        "ε": epsilon,
        "Count added by liars": f"{lied['unbiased'] - honest['unbiased']:,.0f}",
        "By forgers": f"{forged['unbiased'] - honest['unbiased']:,.0f}",
        "Its 95% interval": f"± {Z_95 * honest['stderr']:,.0f}",
    }


def steps_row(epsilon):
    honest, lied, forged = (body["mean"] for body in three_runs(STEPS, epsilon, 40_000.0))
    return {
        "Mechanism": "`square_wave`",
        "ε": epsilon,
        "Steps added to the mean by liars": f"{lied['value'] - honest['value']:.0f}",
        "By forgers": f"{forged['value'] - honest['value']:.0f}",
        "Its 95% interval": f"± {(honest['high'] - honest['low']) / 2:.0f}",
    }


def main():
    cases = [("projective", 1), ("projective", 2), ("projective", 4), ("cms", 4), ("hcms", 4)]
    print_table([emoji_row(*case) for case in [*cases, ("rr", 4)]])
    print_table([steps_row(epsilon) for epsilon in (1, 2, 4)])


if __name__ == "__main__":
    main()
