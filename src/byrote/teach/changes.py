"""Tell a model what an action changed, rather than the whole screen again."""

import re

from byrote.teach.view import View

_FRAME = re.compile(r"^(?=--- frame )", re.MULTILINE)
_REF = re.compile(r"\[(e\d+)")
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
        before = {_title(part): part for part in _FRAME.split(last.text)}
        parts = [_changed(before.get(_title(part), ""), part) for part in _FRAME.split(view.text) if part]
        if "".join(parts) == view.text:
            return self.whole(view)
        self._last, self._in_a_row = view, self._in_a_row + 1
        return str(view).removesuffix(view.text) + "".join(parts).rstrip()


def _title(part: str) -> str:
    return part.partition("\n")[0] if part.startswith("--- frame ") else ""


def _changed(before: str, after: str) -> str:
    """One frame's new and altered lines, or all of it if most are."""
    old, lines = set(before.splitlines()), after.splitlines()
    fresh = [line for line in lines if line not in old]
    if len(fresh) * 2 >= len(lines):
        return after
    gone = sorted(set(_REF.findall(before)) - set(_REF.findall(after)), key=lambda ref: int(ref[1:]))
    ending = f"(gone: {' '.join(gone)}; the rest" if gone else "(the rest" if fresh else "(it"
    return "\n".join([*filter(None, [_title(after)]), *fresh, f"{ending} is as before)"]) + "\n"
