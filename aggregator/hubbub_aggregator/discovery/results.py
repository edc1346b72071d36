"""What is published about discovered strings."""

from typing import ClassVar

from pydantic import Field

from hubbub_aggregator.frequencies import FrequencyEstimates, ValueEstimate


class StringEstimate(ValueEstimate):
    # The value is only the start of longer strings, and counts them all.
    cut: bool
    # It is a candidate. Any other string was found from the reports alone.
    listed: bool


class Discoveries(FrequencyEstimates):
    columns: ClassVar[tuple[str, ...]] = (*FrequencyEstimates.columns, "cut", "listed")

    estimates: list[StringEstimate] = Field(default_factory=list)  # type: ignore[assignment]
