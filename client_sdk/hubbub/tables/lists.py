"""Files that list values."""

from pathlib import Path

from hubbub.kinds import Kind


def read_list(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def read_labels(path: Path, kind: Kind) -> list[str]:
    """The file's distinct values in their canonical form, in the file's order."""
    return [label for label in dict.fromkeys(map(kind.canonical, read_list(path))) if label]
