"""The kinds of value that a metric can have."""

from importlib import import_module

from hubbub.kinds.base import Kind, Listed, Value

__all__ = ["KINDS", "Kind", "Listed", "Value", "kind_class"]

KINDS = ("flag", "choice", "emoji", "text", "number", "joint", "vector")


def kind_class(name: str) -> type[Kind]:
    """Imported on demand: an app pays only for the kinds in its plan."""
    found: type[Kind] = getattr(import_module(f"{__name__}.{name}"), name.title())
    return found
