"""Turn a view into elements: a title, labels and values, fields, menus, tables and function keys."""

import re
from collections.abc import Iterator
from copy import copy
from itertools import count, groupby

from byrote.screen.layout import Piece, lay_out
from byrote.screen.raw import Element
from byrote.screen.words import has_letter, words
from byrote.surfaces.terminal.line import Field, Menu, Run, View

ROOT, FORM, MENU, ENTER = 100_001, 100_002, 100_003, 100_004  # any other handle is a place on the screen

_WORDS = re.compile(r"\S+(?: \S+)*")
_LABELLED = re.compile(r"([^\W\d][^:]{0,30}?(?::|(?: \.){2,}(?: ?:)?|\.{3,}:?| =+>)) (?![.:])(.+)")
_SIGNS = ("-", "CR", "DR", "DB", ")")
_KEY = r"(?:P?F ?\d\d?|PA\d|ENTER|Enter|CLEAR|Clear|ESC|Esc|PgUp|PgDn|\^[A-Z])"
_LEGEND = re.compile(rf"({_KEY}) ?= ?(.+?)(?:,? (?={_KEY} ?=)|$)")
_LOOSE_LEGEND = re.compile(r"(P?F\d\d?|\^[A-Z]) ?[-: ] ?([^\W\d].*?)(?:,? (?=P?F\d|\^[A-Z])|$)")
_KEY_NAMES = {"ESC": "Escape", "PGUP": "PageUp", "PGDN": "PageDown", "ENTER": "Enter", "CLEAR": "Clear"}
_TURNS = dict.fromkeys(("next", "forward", "fwd", "down", "more"), "next")
_TURNS |= dict.fromkeys(("previous", "prev", "backward", "bkwd", "up"), "prev")
_WAYS_UP = ("main menu", "menu", "exit", "return", "back")  # not End, which often saves
_OPTION = re.compile(r"(\d{1,2}|[A-Z])(?:[.):]| -)?")
_NUMBERED = re.compile(r"(\d{1,2}(?:[.)]| -)?|[A-Z][.)]) (\D.*)")
_ASKS_FOR_ONE = re.compile(r"\b(option|selection|choice)\b", re.I)
_TICKED = re.compile(r"([\[(])([ *xX])[\])] +(.+)")
_QUESTION = re.compile(r"[?:\])]$|\bany key\b", re.I)
_FOOT = 4  # rows that hold keys and messages


class Reading:
    def __init__(self, view: View) -> None:
        self.view = view
        self.pieces: dict[int, Piece] = {}
        self.fields = {self.handle(field): field for field in view.fields}
        self.keys: dict[str, str] = {}  # the wording of each that the screen names
        self._legends: list[Element] = []
        runs = self._take_keys(sorted(_parts(view.runs), key=lambda run: (run.y, run.x)))
        title = view.title or self._title(runs)
        self.title = title.text if title else self._prompt(runs)
        self.heading = self.handle(title) if title else ROOT
        self.option = self._option_field(runs)
        texts = [run for run in runs if run is not title]
        for run in self._take_options(texts) if self.option else texts:
            self._add_text(run, texts)
        for handle, field in self.fields.items():
            facts = {"@value": field.value, "maxlength": str(field.width)}
            element: Element = ("input", facts | ({"type": "password"} if field.hidden else {}), handle, [])
            self.pieces[handle] = Piece(
                field.x, field.y, min(field.width, view.columns - field.x), 1, element
            )
        keys, handles = {legend[2] for legend in self._legends}, count(-1, -1)
        body = lay_out((piece for handle, piece in self.pieces.items() if handle not in keys), handles)
        head = [self._add(title, "h1", {}, title.text)] if title else []
        menu = [self._menu(view.menu, handles)] if view.menu else []
        for run in view.buttons:
            self._legends.append(self._add(run, "button", {"@click": ""}, run.text[1:-1].strip()))
        if not ("Enter" in self.keys or view.buttons):
            self._legends.insert(0, ("button", {"@key": "Enter"}, ENTER, ["Enter"]))
        form: Element = (
            "form",
            {"@screen": ""},
            FORM,
            [*head, *body, *menu, ("nav", {}, next(handles), [*self._legends])],
        )
        self.root: Element = ("body", {}, ROOT, [form])

    def refilled(self, view: View) -> "Reading":
        """For a view that differs only in its fields' values and its cursor."""
        reading = copy(self)
        reading.view, reading.fields = view, {self.handle(field): field for field in view.fields}
        if any(field.value for field in view.fields):
            reading.root = _with_values(self.root, reading.fields)
        return reading

    def handle(self, place: Run | Field) -> int:
        return place.y * self.view.columns + place.x + 1

    def facts(self, handle: int) -> dict[str, str]:
        piece = self.pieces.get(handle)
        if piece is None or isinstance(piece.content, str):
            return {"@key": "Enter"} if handle == ENTER else {}
        return piece.content[1]

    @property
    def asks(self) -> bool:
        """Whether it shows any way to go on."""
        cursor_row = (run.text for run in self.view.runs if run.y == self.view.cursor[1])
        return any(map(_QUESTION.search, cursor_row)) or bool(
            self.fields or self.keys or self.view.buttons or self.view.menu
        )

    def wording(self, key: str) -> str:
        """What the screen says that a key does."""
        buttons = self.view.buttons if key in ("Enter", "Space") else ()
        focused = (each for each in buttons if Field(*each[:2], len(each.text), "").holds(*self.view.cursor))
        button = next(focused, next(iter(buttons), None))
        return button.text[1:-1].strip() if button else self.keys.get(key, key)

    def _add(self, run: Run, tag: str, facts: dict[str, str], text: str) -> Element:
        element: Element = (tag, facts, self.handle(run), [text])
        self.pieces[element[2]] = Piece(run.x, run.y, len(run.text), 1, element, bold=run.bold)
        return element

    def _add_text(self, run: Run, runs: list[Run]) -> None:
        at_foot = run.bold and run.y >= self.view.rows - _FOOT and " " in run.text and run.text[-1] != ":"
        if at_foot and sum(other.y == run.y for other in runs) == 1:
            self._add(run, "p", {"class": "message"}, run.text)
        else:
            handle = self.handle(run)
            self.pieces[handle] = Piece(run.x, run.y, len(run.text), 1, run.text, handle, run.bold)

    def _take_keys(self, runs: list[Run]) -> list[Run]:
        """Legends such as F3=Exit become buttons. Returns the other text."""
        rest: list[Run] = []
        for run in runs:
            pattern = _LOOSE_LEGEND if run.y >= self.view.rows - _FOOT and "=" not in run.text else _LEGEND
            if not pattern.match(run.text):
                rest += _label_and_value(run)
                continue
            for match in pattern.finditer(run.text):
                name = match[1].upper().replace(" ", "")
                key = _KEY_NAMES.get(name) or re.sub(r"^P?F0?", "F", name)
                key = f"Control+{key[1].lower()}" if key[0] == "^" else key
                self.keys[key] = match[2]
                place = Run(run.x + match.start(), run.y, match[0], run.bold)
                self._legends.append(self._add(place, *_key_markup(key, match[2]), match[2]))
        return rest

    def _title(self, runs: list[Run]) -> Run | None:
        """The lowest centred text in the head of the screen, else the one nearest the top row's middle."""

        def off_centre(run: Run) -> int:
            return abs(run.x + run.right - self.view.columns)

        head = [
            run
            for before, run in zip([None, *runs], runs, strict=False)
            if run.y < 4 and has_letter(run.text) and run.text[-1] not in ":.!?>"
            if not (before and before.y == run.y and before.text.endswith(":"))
        ]
        alone = (run for run in head if run.y < 2 or sum(other.y == run.y for other in runs) == 1)
        if centred := [run for run in alone if off_centre(run) <= 6]:
            return centred[-1]
        scrolls = runs and any(field.y >= runs[-1].y for field in self.view.fields) and not self.keys
        return None if scrolls else min((r for r in head if r.y == runs[0].y), key=off_centre, default=None)

    def _prompt(self, runs: list[Run]) -> str:
        """A program that prints line after line is known by what it asks."""
        return runs[-1].text.strip(" :>") if runs and self.view.fields else ""

    def _option_field(self, runs: list[Run]) -> int | None:
        """The one field into which a menu's number is typed."""
        if len(self.fields) != 1:
            return None
        ((handle, field),) = self.fields.items()
        near = [run.text for run in runs if run.y == field.y and run.x < field.x]
        return handle if "menu" in words(self.title) or _ASKS_FOR_ONE.search(" ".join(near)) else None

    def _take_options(self, runs: list[Run]) -> Iterator[Run]:
        """Entries such as "1. Member inquiry" become menu items. Yields the other text."""
        parts: list[Run] = []
        for run in runs:
            match = _NUMBERED.fullmatch(run.text)
            parts += [_part(run, match, 1), _part(run, match, 2)] if match else [run]
        for before, run in zip([None, *parts], parts, strict=False):
            number = (
                before and before.y == run.y and run.x - before.right < 6 and _OPTION.fullmatch(before.text)
            )
            if number and has_letter(run.text):
                self._add(run, "a", {"role": "menuitem", "@click": "", "value": number[1]}, run.text)
            else:
                yield run

    def _menu(self, menu: Menu, handles: "count[int]") -> Element:
        entries: list[Element | str] = []
        for index, run in enumerate(menu.items):
            facts, text = {"role": "menuitem", "@click": ""}, " ".join(run.text.split())
            if ticked := _TICKED.fullmatch(run.text):
                facts = {"role": "checkbox" if ticked[1] == "[" else "radio"}
                facts, text = facts | ({} if ticked[2] == " " else {"@checked": ""}), ticked[3]
            elif numbered := _NUMBERED.fullmatch(text):
                text = numbered[2]
            facts["aria-selected"] = str(index == menu.chosen).lower()
            entries.append(("li", {}, next(handles), [self._add(run, "a", facts, text)]))
        return "ul", {} if menu.more is None else {"@scroll": menu.more}, MENU, entries


def _with_values(element: Element, fields: dict[int, Field]) -> Element:
    tag, facts, handle, children = element
    if tag == "input":
        return tag, facts | {"@value": fields[handle].value}, handle, []
    return tag, facts, handle, [c if isinstance(c, str) else _with_values(c, fields) for c in children]


def _key_markup(key: str, wording: str) -> tuple[str, dict[str, str]]:
    said = " ".join(word for word in words(wording) if word not in ("page", "scroll"))
    if said in _TURNS and key in ("F7", "F8", "PageUp", "PageDown"):
        return "a", {"@key": key, "@click": "", "rel": _TURNS[said]}
    facts = {"@key": key} | ({} if key == "Enter" else {"type": "button"})
    return "button", facts | ({"@up": ""} if said in _WAYS_UP else {})


def _parts(runs: tuple[Run, ...]) -> Iterator[Run]:
    """Two spaces part one text from the next, but never an amount from its sign."""
    for _, row in groupby(runs, lambda run: run.y):
        parts: list[Run] = []
        for run in row:
            for match in _WORDS.finditer(run.text):
                part = _part(run, match, 0)
                if part.text in _SIGNS and parts and parts[-1].text[-1].isdigit():
                    last, gap = parts[-1], part.x - parts[-1].right
                    if gap < 4 and re.search(r"[.,]\d\d$", last.text):
                        parts[-1] = last._replace(text=last.text + " " * gap + part.text)
                        continue
                parts.append(part)
        yield from parts


def _part(run: Run, match: re.Match[str], group: int) -> Run:
    return Run(run.x + match.start(group), run.y, match[group], run.bold)


def _label_and_value(run: Run) -> list[Run]:
    match = _LABELLED.fullmatch(run.text)
    is_a_sentence = run.text.endswith((".", "!", ":", "?"))
    return [_part(run, match, 1), _part(run, match, 2)] if match and not is_a_sentence else [run]
