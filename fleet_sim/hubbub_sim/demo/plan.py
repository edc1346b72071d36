"""Writes the demo plan and the word list that it names."""

from importlib.resources import files
from pathlib import Path

from hubbub_sim import language


def write_demo_plan(folder: Path, days: int = 7) -> Path:
    """The plan takes and keeps reports for long enough that a fleet can send `days` at once."""
    words = "\n".join(language.words("en"))
    (folder / "words.txt").write_text(f"{words}\n", encoding="utf-8")
    path = folder / "plan.toml"
    text = files(__package__).joinpath("plan.toml").read_text("utf-8")
    text = text.replace("late_days = 7", f"late_days = {max(days, 7)}")
    text = text.replace("retention_days = 90", f"retention_days = {max(days, 90)}")
    path.write_text(text, encoding="utf-8")
    return path
