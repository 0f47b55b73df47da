"""Every command, file format, link and name on every page exists."""

import ast
import json
import os
import re
import shlex
from functools import cache
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

import pytest
import typer
import yaml

from byrote import cli
from byrote.capability.checks import Checks
from byrote.capability.files import parse
from byrote.capability.profile import Profile
from byrote.capability.schema import Capability
from byrote.service.automations.definition import Automation
from byrote.service.fleet.settings import Settings
from tests.docs.pages import PAGES, ROOT, anchors, blocks, examples, inline

pytestmark = pytest.mark.parametrize("page", PAGES)

CLI = typer.main.get_command(cli.app)
EVERYWHERE = {"--json", "--workspace", "--help", "--version"}
BARE_PROFILE = {"format": 1, "name": "app", "tenants": {"default": {"url": "https://app.example/"}}}
NOT_CODES = re.compile(
    r"BYROTE_.*|.*_API_KEY|.*_BASE_URL|NEW|PUT|SERVER__TOOL|PATH|SHELL|LOGNAME|SSH_AUTH_SOCK"
)


@cache
def source():
    paths = [*ROOT.glob("src/**/*.py"), *ROOT.glob("tools/*"), *ROOT.glob("benchmarks/*.py")]
    paths += [
        ROOT / "Makefile",
        *ROOT.glob(".github/workflows/*"),
        *ROOT.glob("tests/control/*.py"),
        *ROOT.glob("tests/features/*.py"),
    ]
    return "\n".join(path.read_text() for path in paths if path.is_file())


def command_of(words):
    """The command that these words name, and the words after it."""
    command = CLI
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def calls_in(line):
    """The arguments of each `byrote` on a shell line. A synopsis gives all its choices at once."""
    if re.search(r" \[--", line):
        line = re.sub(r"[\[\]|]|\.\.\.", "", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    for start in (n for n, word in enumerate(words) if word == "byrote"):
        if start == 0 or words[start - 1] in ("&&", "|", ";", "run") or "=" in words[start - 1]:
            yield list(takewhile(lambda word: word.strip("&|;<>") or not word, words[start + 1 :]))


def parse_line(line):
    for arguments in calls_in(line):
        with patch.dict(os.environ), patch.object(cli.mode, "json"):  # which parsing sets
            command, rest = command_of(cli._without_global_options(arguments))
        assert not (rest and hasattr(command, "commands")), line
        command.make_context(line, rest)


def test_commands_parse(page):
    for code in blocks(page, "sh", "console", ""):
        for example in examples(code):
            if "byrote " in example.command:
                parse_line(example.command)


def test_commands_in_sentences_exist(page):
    for span in (part.content for part in inline(page, "code_inline")):
        if span.startswith("byrote "):
            command, rest = command_of(span.split()[1:])
            if hasattr(command, "commands"):
                assert not (rest and re.fullmatch(r"[a-z]+", rest[0])), span
            known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert set(re.findall(r"--[a-z-]+", span)) <= known | EVERYWHERE, span


def test_examples_of_files_load(page):
    for code in blocks(page, "yaml"):
        data = yaml.safe_load(code)
        models = [
            m for m in (Checks, Profile, Capability, Automation) if data.keys() <= m.model_fields.keys()
        ]
        assert models, f"No format has all of {list(data)}"
        if models[0] is Profile and "format" not in data:  # a part of one
            code = yaml.safe_dump(BARE_PROFILE | data)
        parse(models[0], code.encode(), Path(page))
    for code in blocks(page, "json"):
        json.loads(code)
    for code in blocks(page, "python"):
        compile(code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def test_links_resolve(page):
    for part in inline(page, "link_open", "image"):
        link = urlsplit(part.attrs.get("href") or part.attrs["src"])
        if not link.scheme:
            target = ((ROOT / page).parent / unquote(link.path)).resolve() if link.path else ROOT / page
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_variables_and_codes_exist(page):
    known = set(re.findall(r"\b[A-Z][A-Z0-9_]+", source()))
    known |= {f"BYROTE_{name.upper()}" for name in Settings.model_fields}
    variables = set(re.findall(r"\bBYROTE_(?!SECRET_)[A-Z0-9_]+", (ROOT / page).read_text()))
    assert variables <= known, variables - known
    spans = {part.content for part in inline(page, "code_inline")}
    codes = {
        span for span in spans if re.fullmatch(r"[A-Z][A-Z_]{2,}", span) and not NOT_CODES.fullmatch(span)
    }
    assert not {code for code in codes if f'"{code}"' not in source()}
