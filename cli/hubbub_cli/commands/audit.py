from dataclasses import asdict, replace
from pathlib import Path

import click

from hubbub.entropy import Entropy
from hubbub.errors import HubbubError
from hubbub.plan import load_plan
from hubbub_aggregator.audit import audit_plan
from hubbub_aggregator.audit.findings import DEFAULT_SAMPLES, MIN_SAMPLES
from hubbub_cli.options import format_option, plan_option
from hubbub_cli.output import note, show


@click.command("audit")
@plan_option
@click.option("--metric", "metric_name", help="Audit this metric alone.")
@click.option(
    "--samples",
    type=click.IntRange(MIN_SAMPLES, 20_000_000),
    help=f"Reports for each pair of inputs. By default {DEFAULT_SAMPLES:,}, or fewer if wide.",
)
@click.option("--seed", type=int, help="Repeat an audit.")
@format_option
def command(
    plan_path: Path,
    metric_name: str | None,
    samples: int | None,
    seed: int | None,
    output_format: str,
) -> None:
    """Test each metric's randomizer against the epsilon that devices charge for it.

    `exact` is the worst loss of the randomizer's law. `lower_bound` is what a guesser achieves on
    its real reports. The exit status is 1 if any metric fails.
    """
    plan = load_plan(plan_path)
    if metric_name is not None:
        plan = replace(plan, metrics={metric_name: plan.metric(metric_name)})
    findings = []
    for finding in audit_plan(plan, Entropy.stream(seed), samples):
        note(f"Audited {finding.metric} ({finding.mechanism}) at ε = {finding.declared:g}")
        findings.append(finding)
    show(output_format, [asdict(finding) for finding in findings])
    if failed := dict.fromkeys(finding.metric for finding in findings if not finding.passed):
        raise HubbubError(f"the audit failed for {', '.join(failed)}")
