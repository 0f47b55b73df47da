"""An app's screens, forms and links, and how they are drawn. Every text in them came from a page."""

import re
from dataclasses import dataclass, field

_LONGEST_LABEL = 50


@dataclass
class ChartedForm:
    method: str  # "script" for fields that stand in no form
    action: str
    fields: list[str]
    buttons: list[str]


@dataclass
class ChartedScreen:
    id: str
    title: str
    address: str  # its shape, without the host
    forms: list[ChartedForm] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)  # links that might write, download or leave the app

    def add(self, form: ChartedForm) -> None:
        """A form that has shown more of its fields is still one form."""
        for known in self.forms:
            if (known.method, known.action) == (form.method, form.action) and set(known.fields) & set(
                form.fields
            ):
                known.fields += [name for name in form.fields if name not in known.fields]
                known.buttons += [name for name in form.buttons if name not in known.buttons]
                return
        self.forms.append(form)


@dataclass
class ChartedLink:
    source: str
    target: str
    label: str


@dataclass
class Chart:
    screens: list[ChartedScreen] = field(default_factory=list)
    links: list[ChartedLink] = field(default_factory=list)
    untried: int = 0  # kinds of link that the budget did not reach

    @property
    def summary(self) -> str:
        forms = sum(len(screen.forms) for screen in self.screens)
        rest = (
            f" The budget ended with {self.untried} kinds of link untried: raise --budget steps or seconds."
        )
        return f"{len(self.screens)} screens, {forms} forms and {len(self.links)} links." + rest * bool(
            self.untried
        )

    def as_markdown(self) -> str:
        lines = ["# Map", "", self.summary, "", "```mermaid", "flowchart LR", *self._graph(), "```"]
        for screen in self.screens:
            lines += ["", f"## {screen.id}: {_text(screen.title)}", "", f"- Address: {_text(screen.address)}"]
            lines += [
                f"- Form ({_text(f'{form.method} {form.action}')}): {_text(', '.join(form.fields))}. "
                f"Buttons: {_text(', '.join(form.buttons)) or 'none'}"
                for form in screen.forms
            ]
            if screen.left_alone:
                lines.append(f"- Left alone: {_text(', '.join(screen.left_alone))}")
        return "\n".join(lines) + "\n"

    def _graph(self) -> list[str]:
        lines = []
        for screen in self.screens:
            lines.append(f'  {screen.id}["{screen.id} {_label(screen.title)}"]')
            for number, form in enumerate(screen.forms, 1):
                fields = _label(", ".join(form.fields))
                lines.append(f'  {screen.id} -.- {screen.id}f{number}(["{fields}"])')
        return lines + [f'  {link.source} -->|"{_label(link.label)}"| {link.target}' for link in self.links]


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#!|~$@:]|(?<=www)\.", r"\\\g<0>", " ".join(text.split()), flags=re.I)


def _label(text: str) -> str:
    """Mermaid reads `#60;` as the character with that number, and gives it no other meaning."""
    text = " ".join(text.split()) or "unnamed"
    text = text if len(text) <= _LONGEST_LABEL else text[:_LONGEST_LABEL] + "…"
    return re.sub(r"[^\w ,…]|_", lambda mark: f"#{ord(mark[0])};", text)
