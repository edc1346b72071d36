"""Writes the demo's plans and the word list that they name."""

from importlib.resources import files
from pathlib import Path

from hubbub_sim import language


def write_demo_plan(folder: Path, days: int = 7) -> Path:
    """The plan takes and keeps reports for long enough that a fleet can send `days` at once."""
    words = "\n".join(language.words("en"))
    (folder / "words.txt").write_text(f"{words}\n", encoding="utf-8")
    text = _shipped("plan.toml").replace("late_days = 7", f"late_days = {max(days, 7)}")
    text = text.replace("retention_days = 90", f"retention_days = {max(days, 90)}")
    path = folder / "plan.toml"
    path.write_text(text, encoding="utf-8")
    return path


def write_compose_plans(folder: Path, collector_key: str, shuffler_key: str) -> None:
    """The demo's plan, a second app's that is all shuffled, and one for servers that take both."""
    servers = write_demo_plan(folder)
    direct = servers.read_text("utf-8")
    shuffled = _shipped("shuffled_tables.toml").replace("COLLECTOR_KEY", collector_key)
    shuffled = shuffled.replace("SHUFFLER_KEY", shuffler_key)
    heading = direct.partition("[segments]")[0]
    unshuffled = direct.replace("\ncategory = ", "\nshuffle = false\ncategory = ")
    (folder / "direct.toml").write_text(direct, encoding="utf-8")
    (folder / "shuffled.toml").write_text(heading + shuffled, encoding="utf-8")
    servers.write_text(f"{unshuffled}\n{shuffled}", encoding="utf-8")


def _shipped(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
