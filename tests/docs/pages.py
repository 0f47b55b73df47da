"""The project's Markdown, taken apart."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
_PATTERNS = ("*.md", "docs/*.md", "examples/README.md", "examples/*/README.md", "skills/*/*.md")
PAGES = sorted(str(path.relative_to(ROOT)) for pattern in _PATTERNS for path in ROOT.glob(pattern))


@dataclass
class Example:
    command: str
    shown: str = ""  # the start of its output, where `...` is any text


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text())


def inline(page, *kinds):
    return [part for token in tokens(page) for part in token.children or () if part.type in kinds]


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def block(page, holding):
    """The one code block that holds this text."""
    (found,) = (token.content for token in tokens(page) if token.type == "fence" and holding in token.content)
    return found


def examples(code):
    """The commands of a script, or of a transcript in which each follows a `$`."""
    lines = code.replace("\\\n", "").splitlines()
    if not code.startswith("$ "):
        return [Example(line) for line in lines if line.strip()]
    found = []
    for line in lines:
        if line.startswith("$ "):
            found.append(Example(line[2:]))
        else:
            found[-1].shown += line + "\n"
    return found


def anchors(page):
    """As GitHub makes them from headings."""
    parts = tokens(page)
    headings = (parts[n + 1] for n, token in enumerate(parts) if token.type == "heading_open")
    texts = ("".join(child.content for child in heading.children) for heading in headings)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}
