"""The ``rounds`` table of a vector metric, which turns its reports into steps of a model."""

from pydantic import BaseModel, ConfigDict, Field

ROUND_SEGMENT = "round"

# Reports name their model's version modulo this count. A server that handed every device a
# version of its own could otherwise recognise each device's reports.
ROUND_LABELS = tuple(str(label) for label in range(16))


def round_label(version: int) -> str:
    """The segment value carried by updates to this version of a model."""
    return ROUND_LABELS[version % len(ROUND_LABELS)]


class Rounds(BaseModel):
    """When the aggregator takes a step, and how long a step. Devices spend the same regardless."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    updates: int = Field(ge=1, description="Reports for the newest version that a step waits for.")
    learning_rate: float = Field(default=1.0, gt=0, le=1e6)
