"""Where a fleet's reports go: into this process, or to running services."""

from hubbub.errors import HubbubError
from hubbub.plan import Plan
from hubbub_sim.pipelines.base import Pipeline, Stopped
from hubbub_sim.pipelines.local import LocalPipeline
from hubbub_sim.pipelines.remote import RemotePipeline, Services

__all__ = ["LocalPipeline", "Pipeline", "RemotePipeline", "Services", "Stopped", "pipeline_for"]


def pipeline_for(plan: Plan, services: Services) -> Pipeline:
    if services.collector or services.shuffler:
        return RemotePipeline(plan, services)
    if services.aggregator:
        raise HubbubError("--aggregator scores what was uploaded; give the --collector as well")
    return LocalPipeline(plan)
