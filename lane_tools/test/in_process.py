"""Runs the laneway command inside the test's process, where its errors arrive as exceptions."""

from typer.testing import CliRunner

from lane_tools.cli import command_tree


def laneway(*arguments):
    result = CliRunner().invoke(command_tree(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
