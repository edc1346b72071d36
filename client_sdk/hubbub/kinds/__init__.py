"""The kinds of value that a metric can have."""

from pkgutil import resolve_name

from hubbub.kinds.base import Kind, Listed, Value

__all__ = ["KINDS", "Kind", "Listed", "Value", "kind_class"]

KINDS = ("flag", "choice", "emoji", "text", "number", "joint", "vector")


def kind_class(name: str) -> type[Kind]:
    """Imported on demand: an app pays only for the kinds in its plan."""
    found: type[Kind] = resolve_name(f"hubbub.kinds.{name}:{name.title()}")
    return found
