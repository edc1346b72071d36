"""Every command and example in the manual is run or, if it needs a server of its own, parsed."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from hubbub_cli.main import main
from tests.support.command import hubbub
from tests.support.pages import FENCE, PAGES, ROOT, aimed_at, blocks, sdk_example
from tests.support.servers import run_servers

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def servers(tmp_path):
    hubbub("init", tmp_path / "plan.toml")
    with run_servers(tmp_path / "plan.toml", tmp_path) as running:
        yield running


def run(program, servers, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    finished = subprocess.run(
        [sys.executable, "-c", aimed_at(servers, program)],
        cwd=folder,
        env=os.environ | {"PATH": path, "HUBBUB_RELAY_TOKEN": servers.relay_token},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout[-2000:] + finished.stderr
    return finished.stdout


def statement(block):
    if block.title:
        return f"__import__('pathlib').Path({block.title!r}).write_text({block.code!r}, 'utf-8')"
    if block.language == "sh":
        # An error status from the API fails the block too.
        script = 'curl() { command curl --fail-with-body "$@"; }\n' + block.code
        return f"__import__('subprocess').check_call(['bash', '-euc', {script!r}])"
    if block.language == "python":
        return f"exec({block.code!r})"
    if block.language == "toml":
        tomllib.loads(block.code)
    return ""


@every_page
def test_the_examples_run_in_order(page, request, tmp_path):
    program = "\n".join(map(statement, blocks(page)))
    if program.strip():
        run(program, request.getfixturevalue("servers"), tmp_path)


def test_the_readmes_example_delivers_a_report_for_each_category(servers, tmp_path):
    assert "emoji" in run(sdk_example(), servers, tmp_path)
    servers.settle()
    delivered = [servers.get(f"/v1/metrics/{name}/estimates") for name in servers.plan.metrics]
    assert sum(answer["reports"] for answer in delivered) == len(servers.plan.categories)


@every_page
def test_commands_that_cannot_run_here_exist_with_their_options(page):
    typed = "".join(block.code for block in blocks(page) if block.language == "console")
    for line in re.findall(r"^\$ (.*)", typed.replace("\\\n", " "), re.MULTILINE):
        words = shlex.split(line, comments=True)
        if words[0] == "make":
            assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
        if "hubbub" in words[:-1] and "docker" not in words:
            command, rest = main, words[words.index("hubbub") + 1 :]
            while isinstance(command, click.Group):
                command = command.get_command(click.Context(command), rest.pop(0))
            known = {name for each in command.params for name in each.opts + each.secondary_opts}
            assert {word.split("=")[0] for word in rest if word.startswith("--")} <= known, line


@every_page
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
