"""The `rounds` table of a vector metric, which turns its reports into steps of a model."""

from typing import Annotated

from pydantic import Field

from hubbub.schema import Real, Section, Whole

ROUND_SEGMENT = "round"

# Reports name their model's version modulo this count. A server that handed every device a
# version of its own could otherwise recognise each device's reports.
ROUND_LABELS = tuple(str(label) for label in range(16))


def round_label(version: int) -> str:
    """The segment value carried by updates to this version of a model."""
    return ROUND_LABELS[version % len(ROUND_LABELS)]


class Rounds(Section):
    """When the aggregator takes a step, and how long a step. Devices spend the same regardless."""

    # How many reports for the newest version a step waits for.
    updates: Annotated[Whole, Field(ge=1)]
    learning_rate: Annotated[Real, Field(gt=0, le=1e6)] = 1
