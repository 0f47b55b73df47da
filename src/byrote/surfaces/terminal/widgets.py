"""Find the fields, buttons and menu on a VT screen, where nothing but their look says what they are."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from termios import ECHO, ICANON

import pyte

from byrote.screen.words import has_letter
from byrote.surfaces.terminal.line import Field, Menu, Run, View

_FRAME = re.compile("[─-╿|]+")
_SIDES = "│║┃|"
_TITLE = re.compile("[┌╔╭][─═]*[┤╡ ]*([^─-╿]*?[^─-╿ ])[├╞ ]*[─═]+[┐╗╮]")
_BUTTON = re.compile(r"< *\w[\w /-]{0,20}>|\[ +\w\w[\w /-]{0,20} \]")
_BLANKS = re.compile(r"(?:[^\s_:\[](?: ?[^\s_:])*)?_{2,}")
_PROMPT = re.compile(r".*[:?>$#\]](?= |$)")
_SECRET = re.compile(r"\b(pass(word|phrase|code)|pin)\b", re.I)
_ONE_KEY = re.compile(r"\by/n\b|\bany key\b", re.I)
_MORE = {"up": re.compile(r"[↑^]\(-\)"), "down": re.compile(r"[↓v]\(\+\)")}


def view_of(screen: pyte.Screen, lines: list[str], typed: Mapping[Field, str], modes: int | None) -> View:
    """`typed` fields stay where they were found. `modes` are the terminal's, while the program runs."""
    reads_lines, echoes = (bool((modes or 0) & mode) for mode in (ICANON, ECHO))
    cursor = screen.cursor.x, screen.cursor.y
    shades = [list(_shades(screen, y, line)) for y, line in enumerate(lines)]
    buttons = [Run(m.start(), y, m[0]) for y, line in enumerate(lines) for m in _BUTTON.finditer(line)]
    left = _without(lines, [(each.x, each.y, len(each.text)) for each in buttons])
    places = [place[:3] for place in typed]
    for place in _drawn_fields(left, shades, cursor):
        places += [] if any(Field(*known, "").holds(*place[:2]) for known in places) else [place]
    menu = _menu(_without(left, places), shades)
    taken = any(Field(*place, "").holds(*cursor) for place in places) or left[cursor[1]] != lines[cursor[1]]
    wants_a_key = not reads_lines and _ONE_KEY.search(lines[cursor[1]])
    if not (taken or menu or wants_a_key or screen.cursor.hidden):
        places += _at_cursor(lines, *cursor)
    fields = [_field(place, lines, typed, reads_lines and not echoes) for place in sorted(places)]
    fields = [] if modes is None else fields
    title = next(
        (Run(m.start(1), y, m[1], True) for y, t in enumerate(lines) if (m := _TITLE.search(t))), None
    )
    named = [*(menu.items if menu else ()), *filter(None, [title])]
    left = _without(left, [*(field[:3] for field in fields), *((r.x, r.y, len(r.text)) for r in named)])
    runs = [
        Run(m.start(), y, m[0], all(screen.buffer[y][x].bold for x in (m.start(), m.end() - 1)))
        for y, line in enumerate(left)
        if not (menu and any(marker.search(line) for marker in _MORE.values()))
        for m in re.finditer(r"\S+( \S+)*", _FRAME.sub(lambda frame: "\t" * len(frame[0]), line))
    ]
    frames = [Run(m.start(), y, m[0]) for y, line in enumerate(lines) for m in _FRAME.finditer(line)]
    return View(
        screen.columns,
        screen.lines,
        tuple(runs),
        tuple(fields),
        cursor,
        title,
        tuple(buttons),
        menu,
        tuple(frames),
    )


def _shades(screen: pyte.Screen, y: int, line: str) -> Iterator[tuple[object, Run]]:
    """A row's stretches of one background."""
    x, row = 0, screen.buffer[y]
    for shade, cells in groupby((row[n].bg, row[n].reverse, row[n].underscore) for n in range(len(line))):
        width = len(list(cells))
        yield shade, Run(x, y, line[x : x + width])
        x += width


def _without(lines: list[str], places: list[tuple[int, int, int]]) -> list[str]:
    lines = list(lines)
    for x, y, width in places:
        lines[y] = lines[y][:x] + " " * width + lines[y][x + width :]
    return lines


def _between_sides(line: str, x: int) -> tuple[int, int]:
    """The stretch of a row that no frame parts from this column."""
    start = max(line.rfind(side, 0, x) for side in _SIDES) + 1
    return start, min((at for side in _SIDES if (at := line.find(side, x)) >= 0), default=len(line))


def _drawn_fields(
    lines: list[str], shades: list[list[tuple[object, Run]]], cursor: tuple[int, int]
) -> Iterator[tuple[int, int, int]]:
    """After a label: underscores, or a stretch of another shade that has room left or holds the cursor."""
    for y, line in enumerate(lines):
        for (around, before), (_, run), (after, _) in zip(
            shades[y], shades[y][1:], shades[y][2:], strict=False
        ):
            start = _between_sides(line, run.x)[0]
            label = line[max(before.x, start) : run.x]
            has_room = run.text.endswith(" ") or Field(run.x, y, len(run.text) - 1, "").holds(*cursor)
            is_whole = line[run.x : run.right] == run.text and not _FRAME.search(run.text)
            ground = next(shade for shade, each in shades[y] if each.right > start)
            if around == after == ground and has_letter(label) and has_room and is_whole:
                yield run.x, y, len(run.text)
        for match in _BLANKS.finditer(line) if "__" in line else ():
            is_shaded = any((run.x, run.right) == match.span() for _, run in shades[y][1:])
            if (is_shaded or has_letter(line[: match.start()])) and not line[
                match.end() : match.end() + 1
            ].isalnum():
                yield match.start(), y, len(match[0])


def _at_cursor(lines: list[str], x: int, y: int) -> list[tuple[int, int, int]]:
    """A frame of one row around the cursor, or the rest of a row after a prompt."""
    line = lines[y]
    start, end = _between_sides(line, x)
    if start and 0 < y < len(lines) - 1 and all(_FRAME.match(lines[y + n], start) for n in (-1, 1)):
        return [(start, y, end - start)]
    if prompt := _PROMPT.match(line[start:x]):
        start = min(x, start + prompt.end() + 1)
    elif has_letter(line[start:x]) and line[x - 1] == " ":
        start = x
    else:
        return []
    following = re.search(r"(?<=  )\S", line[x:end])
    end = x + following.start() - 1 if following else end
    return [(start, y, end - start)] if start < end else []


def _field(
    place: tuple[int, int, int], lines: list[str], typed: Mapping[Field, str], reads_a_password: bool
) -> Field:
    x, y, width = place
    value = lines[y][x : x + width].rstrip(" _")
    above = (_FRAME.sub("", line) for line in (lines[y][:x], *reversed(lines[:y])))
    label = next(filter(has_letter, above), "").strip().rpartition("  ")[2]
    known = next((each for each in typed if each[:3] == place), None)
    hidden = known.hidden if known else reads_a_password or bool(_SECRET.search(label))
    is_unechoed = known and typed[known].strip() and not value.strip("*•")
    return Field(x, y, width, "***" if is_unechoed or (hidden and value) else value, hidden)


def _menu(lines: list[str], shades: list[list[tuple[object, Run]]]) -> Menu | None:
    """A highlighted row, among rows that start in the same column."""
    for y, line in enumerate(lines):
        for (_, before), (_, run) in zip(shades[y], shades[y][1:], strict=False):
            start, end = _between_sides(line, run.x)
            text = line[start:end]
            opens_the_row = not line[start : run.x].strip() and line[run.x : run.right].strip()
            if not opens_the_row or _FRAME.search(run.text) or not before.text:
                continue
            x = end - len(text.lstrip())
            first = last = y
            while first and _is_item(lines[first - 1], start, x, end):
                first -= 1
            while last + 1 < len(lines) and _is_item(lines[last + 1], start, x, end):
                last += 1
            items = tuple(Run(x, n, lines[n][x:end].rstrip()) for n in range(first, last + 1))
            is_table = any(len(re.split(r"  +", item.text[4:].strip())) > 2 for item in items)
            if (start or len(items) > 1) and not is_table:
                more = (way for way, marker in _MORE.items() if any(map(marker.search, lines)))
                is_boxed = (
                    start and first and lines[first - 1][start - 1] == "┌" and lines[first - 1][end] == "┐"
                )
                return Menu(items, y - first, " ".join(more) if is_boxed else None)
    return None


def _is_item(line: str, start: int, x: int, end: int) -> bool:
    return not line[start:x].strip() and line[x] != " " and not _FRAME.search(line[x:end])
