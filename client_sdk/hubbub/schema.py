"""What every table of a plan has in common: strictness, and errors that name key and mend."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hubbub.errors import PlanError

NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]{0,63}$"
MAX_SEGMENTS = 8
MAX_SEGMENT_LENGTH = 64

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
SegmentValue = Annotated[str, Field(min_length=1, max_length=MAX_SEGMENT_LENGTH)]
# Strict, so that `true` and "4" are not taken for numbers.
Whole = Annotated[int, Field(strict=True)]
Real = Annotated[float, Field(strict=True)]


class Section(BaseModel):
    """One table of a plan."""

    # Deferred, so that an app pays at start-up only for the tables that its plan has.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


SectionT = TypeVar("SectionT", bound=Section)


def parse_section(
    model: type[SectionT], table: object, key: str, *, siblings: Iterable[str] = ()
) -> SectionT:
    """Validate the table at `key`. `siblings` are its further keys, which another model reads."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        known = [*model.model_fields, *siblings]
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        path = ".".join(str(part) for part in (key, *problem["loc"]) if part not in ("", "[key]"))
        raise PlanError(f"{path or 'plan'}: {_mend(problem, known)}") from None


def suggest(given: str, known: Iterable[str]) -> str:
    """How to mend a name that is not among the known ones."""
    import difflib

    options = list(known)
    if close := difflib.get_close_matches(given.lower(), options, n=1):
        return f'did you mean "{close[0]}"?'
    return f"use one of: {', '.join(options)}" if options else "remove it"


def _mend(problem: Mapping[str, Any], known: list[str]) -> str:
    match problem["type"]:
        case "extra_forbidden" if len(problem["loc"]) == 1:
            return f"unknown key; {suggest(str(problem['loc'][0]), known)}"
        case "extra_forbidden":
            return "unknown key; remove it"
        case "missing":
            return "this key is required; add it"
        case "string_pattern_mismatch" if problem["ctx"]["pattern"] == NAME_PATTERN:
            return "start a name with a letter, and use up to 64 letters, digits, _ and -"
        case "value_error":
            return str(problem["ctx"]["error"])
        case "tuple_type":
            return 'should be a list, such as ["a", "b"]'
        case "model_type" | "dict_type":
            return "should be a table of keys and values"
        case _:
            return str(problem["msg"]).removeprefix("Input ")
