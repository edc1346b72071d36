"""The `hubbub` command, run in this process."""

import json

from click.testing import CliRunner

from hubbub_cli.main import main


def hubbub(*arguments, status=0, env=None):
    result = CliRunner().invoke(main, [*map(str, arguments)], env=env, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def hubbub_json(*arguments):
    return json.loads(hubbub(*arguments, "--format", "json").stdout)
