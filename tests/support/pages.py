"""The code blocks of the manual."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="(.+)")?\n((?:.*\n)*?)```$', re.MULTILINE)


class Block(NamedTuple):
    language: str
    # The name of the file that the block shows, if it shows one.
    title: str
    code: str


def blocks(page):
    return [Block(*found) for found in FENCE.findall(page.read_text("utf-8"))]


def sdk_example():
    return next(block.code for block in blocks(PAGES[0]) if block.language == "python")


def aimed_at(servers, code):
    """The code with the test's ports in place of the default ones."""
    urls = {"0": servers.collector_url, "1": servers.aggregator_url}
    return re.sub(r"http://(?:127\.0\.0\.1|localhost):800([01])", lambda m: urls[m[1]], code)
