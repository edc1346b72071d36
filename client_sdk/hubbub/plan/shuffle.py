"""The plan's shuffle table."""

from typing import Annotated

from pydantic import Field

from hubbub.schema import Section, Whole


class Shuffle(Section):
    min_batch: Annotated[Whole, Field(ge=2)] = 1000
