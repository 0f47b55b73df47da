"""The checks themselves notice a page that is wrong."""

import pytest
import typer

from tests.docs.shell import Shell
from tests.docs.test_references import parse_line


@pytest.mark.parametrize("line", ["A=1 byrote replay x --parm a=1", "byrote list && byrote replay"])
def test_a_wrong_command_fails(line):
    with pytest.raises(typer.TyperException):
        parse_line(line)


@pytest.mark.parametrize("code", ["$ echo 12\n1\n", "$ echo a; echo b\n...\nc\n", "false\n"])
def test_other_output_fails(code, tmp_path):
    with pytest.raises(AssertionError):
        Shell(tmp_path, {}).follow(code)
