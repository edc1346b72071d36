"""A published model, as it travels from the servers to devices."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from hubbub.schema import Name
from hubbub.wire import Base64, Message

MODELS_PATH = "/v1/models"
WEIGHT = np.dtype("<f4")


class Model(Message):
    """One version of a metric's model. Version 0 is all zeros."""

    metric: Name
    version: Annotated[int, Field(ge=0, lt=1 << 63)]
    float32: Base64 = Field(description="Base64 of the weights, as little-endian 32-bit floats.")

    @model_validator(mode="after")
    def _is_finite(self) -> Self:
        if not np.isfinite(self.weights).all():
            raise ValueError("a weight is not finite")
        return self

    @classmethod
    def initial(cls, metric: str, size: int) -> Self:
        return cls(metric=metric, version=0, float32=bytes(size * WEIGHT.itemsize))

    @property
    def weights(self) -> NDArray[np.float32]:
        """Flat and read-only."""
        return np.frombuffer(self.float32, WEIGHT)
