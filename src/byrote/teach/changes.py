"""Tell a model what an action changed, rather than the whole screen again."""

import re
from itertools import groupby

from byrote.teach.view import View

_FRAME = re.compile(r"^(?=--- frame )", re.MULTILINE)
_REF = re.compile(r"\[e(\d+)")
_MOST_IN_A_ROW = 6  # then the whole screen again, since old results drop out of a model's history


class Changes:
    def __init__(self) -> None:
        self._last: View | None = None
        self._in_a_row = 0

    def whole(self, view: View) -> str:
        self._last, self._in_a_row = view, 0
        return str(view)

    def since_last(self, view: View) -> str:
        last = self._last
        if last is None or self._in_a_row >= _MOST_IN_A_ROW:
            return self.whole(view)
        old = set(last.text.splitlines())
        lines = [line for part in _FRAME.split(view.text) for line in _changed(part.splitlines(), old)]
        if lines == view.text.splitlines():
            return self.whole(view)
        self._last, self._in_a_row = view, self._in_a_row + 1
        gone = _spans(set(_REF.findall(last.text)) - set(_REF.findall(view.text)))
        ending = f"(gone: {gone}; the rest" if gone else "(the rest" if lines else "(the screen"
        return "\n".join([view.heading, *lines, f"{ending} is as before)"])


def _changed(lines: list[str], old: set[str]) -> list[str]:
    """One frame's new and altered lines, or all of it if most are."""
    fresh = [line for line in lines if line not in old]
    if fresh and len(fresh) * 2 >= len(lines):
        return lines
    needs_title = fresh and _FRAME.match(lines[0]) and lines[0] in old
    return [lines[0], *fresh] if needs_title else fresh


def _spans(refs: set[str]) -> str:
    """As `e3 e7-e40`."""
    numbered = enumerate(sorted(map(int, refs)))
    runs = ([n for _, n in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0]))
    return " ".join(f"e{run[0]}" + f"-e{run[-1]}" * (len(run) > 1) for run in runs)
