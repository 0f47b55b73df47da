"""The stored description of one control or value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from byrote.locate.template import names_in
from byrote.screen.model import WHOLE_PAGE, Node, Table


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SearchHit(Strict):
    """The one row that a search found, in a list that has no column for the key."""

    input: str
    mentioned_in: str | None = Field(None, description="A column whose text held the key when taught.")
    shape: str | None = Field(
        None,
        description="The app also finds parts of keys, so a row that does not mention the key is trusted "
        "only for a key of this shape: A for a letter, 9 for a digit.",
    )


class Target(Strict):
    """Independent evidence for one node. Text may hold `{input}`, and `{*}` for anything."""

    role: str
    name: str | None = Field(None, description="A control's name or label, or the wording around a value.")
    label: str | None = Field(None, description="The text that labels a value.")
    gap: int = Field(0, description="Blank cells between the label and the value.")
    shape: str | None = Field(None, description="An identifier's shape: A for a letter, 9 for a digit.")
    field: str | None = Field(None, description="The name it has in its form.")
    choice: str | None = Field(None, description="The value that a button, radio button or checkbox submits.")
    link: str | None = Field(None, description="The shape of its address or handler; * is any value.")
    id: str | None = None
    test_id: str | None = None
    style: str | None = Field(None, description="A class that its look-alikes lack.")
    kind: str | None = Field(None, description="Its tag, or its input type.")
    form: str | None = Field(None, description="The shape of its form's address.")
    sole_submit: bool = Field(False, description="It is its form's only way to submit.")
    frame: str = Field("", description="Its frame's name, or * for a frame that has no lasting one.")
    page: str | None = Field(None, description="The shape of the address of such a frame.")
    region: str | None = None
    section: str | None = None
    before: str | None = None
    after: str | None = None

    row: dict[str, str] | None = Field(None, description="Its row's key, as column heading and text.")
    row_link: str | None = Field(None, description="Its row holds a link of this shape.")
    hit: SearchHit | None = None
    column: str | None = None
    column_marks: dict[str, str] = Field({}, description="What else tells a column, should it be renamed.")
    item: str | None = Field(None, description="The key that its card or list item shows.")
    item_in: str | None = Field(None, description="What holds one entry: a line, or a block's tag and class.")

    unlike: tuple[str, ...] = Field((), description="Neighbours that must never be taken for it.")
    needs: tuple[str, ...] = Field((), description="Evidence that must agree: it had look-alikes.")
    place: tuple[int, int] | None = Field(None, description="The nth of so many identical controls.")

    @cached_property
    def in_row(self) -> bool:
        return bool(self.row or self.row_link or self.hit)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The inputs that choose which record this is."""
        texts = (self.name, self.label, self.link, self.id, self.field, self.choice, self.row_link, self.item)
        found = [name for text in (*texts, *(self.row or {}).values()) if text for name in names_in(text)]
        return tuple(dict.fromkeys([*found, *([self.hit.input] if self.hit else [])]))

    def __str__(self) -> str:
        if self.role == WHOLE_PAGE:
            return "the page"
        if self.role == "table":
            return "the table" + (f' under "{self.section}"' if self.section else "")
        name = self.label or self.name or self.column or self.field or self.id or self.style
        noun = "value" if self.role in ("text", "cell", "rowheader") else self.role
        text = f'the "{name}" {noun}' if name else f"the {noun}" + (f" to {self.link}" if self.link else "")
        if self.row:
            text += " in the row where " + " and ".join(f"{k or 'a cell'} = {v}" for k, v in self.row.items())
        elif self.row_link:
            text += f" in the row that links to {self.row_link}"
        elif self.hit:
            text += f" in the one row found for {{{self.hit.input}}}"
        elif self.item:
            text += f" beside {self.item}"
        return text


@dataclass(frozen=True, slots=True)
class Found:
    node: Node
    by: tuple[str, ...]  # the evidence that agreed
    drift: tuple[str, ...] = ()  # what has changed since teaching, in words
    exact: bool = True  # all the evidence that identifies it agreed


@dataclass(frozen=True, slots=True)
class Missing:
    reason: Literal["absent", "ambiguous", "no_such_key", "unconfirmed"]
    """`no_such_key` is positive evidence: the list is there, and this part of it lacks the key."""
    detail: str = ""
    table: Table | None = None
    anchor: Node | None = None  # the last entry of a list that is not a table
