"""Do what a simple inline handler does: ask, set a hidden field, submit, post back or go to an address.

It is a reading of the script, not a run of it, so it is used only where a browser has been seen to agree.
"""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from byrote.screen.request import Request
from byrote.surfaces.direct.controls import Effect, require_enabled, submit
from byrote.surfaces.direct.fields import Field, attributes_of, lineage
from byrote.surfaces.direct.forms import settings, submission
from byrote.surfaces.direct.page import Page
from byrote.surfaces.direct.scripts import unescape

_TEXT = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
_TERM = rf"(?:{_TEXT}|this\.value|\w+)"
_SUM = rf"{_TERM}(?:\s*\+\s*{_TERM})*"
_PATH = rf"[\w$]+(?:\.\w+|\[\s*(?:{_TEXT}|\d+)\s*\]|\(\s*{_TEXT}\s*\))*?"
_STATEMENTS = {
    "nothing": r"void\s*\(?\s*0\s*\)?|return\s+true",
    "cancel": r"return\s+false",
    "ask": rf"(?:return\s+|if\s*\(\s*!\s*)confirm\(\s*(?P<text>{_SUM})\s*\)(?:\s*\)\s*return\s+false)?",
    "ask_first": rf"if\s*\(\s*confirm\(\s*(?P<text>{_SUM})\s*\)\s*\)(?=[^;]*[;\s]*(?:return false[;\s]*)?$)",
    "set": rf"(?P<path>{_PATH})\.value\s*=\s*(?P<text>{_SUM})",
    "submit": rf"(?P<path>{_PATH})\.submit\(\s*\)",
    "go": rf"(?P<path>(?:\w+\.)*?)location(?:\.href)?\s*(?:=|\.assign\(|\.replace\()"
    rf"\s*(?P<text>{_SUM})\s*\)?",
    "call": rf"(?:return\s+)?(?P<path>[\w$]+)\(\s*(?P<text>{_TERM}(?:\s*,\s*{_TERM})*)?\s*\)",
}
_PATTERNS = {
    kind: re.compile(rf"(?:{shape})" + (r"\s*" if kind == "ask_first" else r"[ \t]*(?:[;\r\n][;\s]*|$)"))
    for kind, shape in _STATEMENTS.items()
}
_POST_BACK = ("__EVENTTARGET", "__EVENTARGUMENT")
_TARGETS = {"top": "_top", "parent": "_parent"}
_HERE = ("", "window", "document", "self", "frames")


class _NotSimple(Exception):
    pass


@dataclass
class _Handler:
    page: Page
    this: LexborNode
    effect: Effect = field(default_factory=Effect)
    cancels: bool = False

    def run(self, script: str, values: dict[str, str] | None = None) -> None:
        """`values` are the arguments, inside a function."""
        script = script.strip().removeprefix("javascript:").strip()
        while script:
            matches = ((kind, pattern.match(script)) for kind, pattern in _PATTERNS.items())
            kind, match = next(((kind, match) for kind, match in matches if match), ("", None))
            if match is None:
                raise _NotSimple
            parts = match.groupdict("")
            terms = [self._value(term, values or {}) for term in re.findall(_TERM, parts.get("text", ""))]
            if kind == "call" and values is not None and parts["path"] != "__doPostBack":
                raise _NotSimple
            self._do(kind, parts.get("path", ""), terms)
            script = script[match.end() :]

    def _do(self, kind: str, path: str, terms: list[str]) -> None:
        text = "".join(terms)
        match kind:
            case "cancel":
                self.cancels = True
            case "ask" | "ask_first":
                self.effect.questions.append(text)
            case "set":
                self._hidden(_names(path)[-1]).value = text
            case "submit":
                self._submit(self._form(_names(path)))
            case "go":
                frame = next((name for name in reversed(path.split(".")) if name not in _HERE), "")
                self.effect.target = _TARGETS.get(frame, frame)
                self.effect.request = Request("GET", self.page.address(text), charset=self.page.charset)
            case "call" if path == "__doPostBack":
                for name, value in zip(_POST_BACK, terms, strict=False):
                    self._hidden(name).value = value
                self._submit(self._hidden(_POST_BACK[0]).form)
            case "call":
                self._call(path, terms)

    def _value(self, term: str, values: dict[str, str]) -> str:
        if term[0] in "'\"":
            return unescape(term[1:-1])
        if term == "this.value" and (control := self.page.fields.get(self.this.mem_id)):
            return control.chosen[0].value if control.chosen else control.value
        if term in values or (term.isdecimal() and term == str(int(term))):
            return values.get(term, term)
        raise _NotSimple

    def _call(self, name: str, arguments: list[str]) -> None:
        definition = re.compile(rf"function\s+{re.escape(name)}\s*\(([\w\s,]*)\)\s*\{{([^{{}}]*)\}}")
        scripts = self.page.code.scripts if self.page.code else []
        found = [each for script in scripts for each in definition.findall(script.source)]
        if len(found) != 1:
            raise _NotSimple
        self.run(found[0][1], dict(zip(re.findall(r"\w+", found[0][0]), arguments, strict=False)))

    def _hidden(self, name: str) -> Field:
        named = [each for each in self.page.fields.values() if name in (each.name, each.node.id)]
        if len(named) != 1 or named[0].kind != "hidden":
            raise _NotSimple
        return named[0]

    def _form(self, names: list[str]) -> LexborNode | None:
        forms, name = self.page.root.css("form"), names[-1]
        if names in (["this", "form"], ["form"]) and (control := self.page.fields.get(self.this.mem_id)):
            return control.form
        if name.isdecimal():
            return next(iter(forms[int(name) :]), None)
        return next((form for form in forms if name in (form.id, form.attributes.get("name"))), None)

    def _submit(self, form: LexborNode | None) -> None:
        if form is None:
            raise _NotSimple
        written = settings(form, None)
        self.effect.request = submission(self.page, written, self.page.fields_of(form), None)
        self.effect.target = written.get("target", self.page.target)


def _names(path: str) -> list[str]:
    return re.findall(r"[\w$:-]+", path)


def clicked(page: Page, node: LexborNode) -> Effect | None:
    """None unless a simple handler does the click's work."""
    for each in lineage(node):
        written, control = attributes_of(each), page.fields.get(each.mem_id)
        link = written.get("href", "").strip()
        link = link if link.startswith("javascript:") else ""
        if written.get("onclick") or link:
            break
        if control or "href" in written:
            return None
    else:
        return None
    if control:
        require_enabled(control)
    handler = _Handler(page, each)
    try:
        handler.run(written.get("onclick", ""))
        if not handler.cancels:
            handler.run(link)
    except _NotSimple:
        return None
    if handler.effect.request:
        return handler.effect if not control or control.kind in ("button", "submit", "image") else None
    if control and control.form and control.kind == "submit" and not handler.cancels:
        return submit(page, control.form, control, handler.effect.questions)
    return None


def changed(page: Page, control: Field) -> Effect | None:
    """None unless a simple handler loads a page when this field changes."""
    handler = _Handler(page, control.node)
    try:
        handler.run(control.attributes.get("onchange", ""))
    except _NotSimple:
        return None
    return handler.effect if handler.effect.request else None


def menu_of(page: Page, opener: LexborNode) -> LexborNode | None:
    """The hidden element that the opener names, or else the first one near it."""
    hidden = [
        node
        for node in page.root.css("[style*=none i], [style*=hidden i], [hidden]")
        if node.mem_id not in page.fields
    ]
    for each in list(lineage(opener))[:3]:
        named = set(re.findall(r"[\w-]+", " ".join(attributes_of(each).values())))
        near = [node for node in hidden if node.id in named] or [
            node for node in hidden if node.parent and node.parent.mem_id == each.mem_id
        ]
        if near:
            return near[0]
    return None
