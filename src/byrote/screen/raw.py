"""The raw facts that a surface reports. All naming and structure is worked out from these."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Element: TypeAlias = tuple[str, dict[str, str], int, list["Element | str"]]
"""(tag, attributes, handle, children), for what a person could see or use.

Tags are HTML's, in lower case, whatever the surface. A handle is unique in its document and stays
with its element for as long as that lives. Text keeps its white space; blank text may be cut to one
space. Shadow trees are flattened. Invisible elements are left out, except for a file input, and a
checkbox or radio button whose label shows. A `select` has no children, only `@options`.

Attributes are those in `ATTRIBUTES` that the element has, as written, and these facts ("" = true):

| Fact | Meaning |
|---|---|
| `@value` | A field's value: a select's chosen labels (one a line), `***` for a password, a file's name |
| `@options` | A select's enabled option labels, one a line |
| `@checked` | A checkbox or radio button is on |
| `@editable` | The root of an editable region, with its text in `@value` and no children |
| `@click` | Not a native control, but it has a click handler or is where a pointer cursor starts |
| `@hover` | It has a handler for the pointer arriving, or hides a menu that shows on hover |
| `@revealed` | It shows only while the pointer is over its table row, so it is no part of a cell's text |
| `@block`, `@inline` | It is laid out otherwise than its tag would be (flex and grid items are blocks) |
| `@bold` | A table cell drawn in bold |
| `@outdated` | A table cell whose text is from before a write, and may no longer be what is drawn |
| `@scroll` | It scrolls. The value holds `up`, `down`, `left`, `right` for each way that has more |
| `@size` | A canvas's or a large image's size in pixels, as `400x300` |
| `@modal` | An open modal dialog |
| `@key` | The key that a terminal's legend, such as `F3=Exit`, stands for |
| `@screen` | A form that is a whole terminal screen, whose address is its title |
| `@up` | It only leaves this screen, towards the app's first one |
| `@frame` | On a frame element, the `Document.frame` of the document inside |
"""

ATTRIBUTES = (
    "id name class type role href target action method formaction value for alt title placeholder src "
    "onclick disabled readonly required multiple maxlength autocomplete colspan rowspan scope bgcolor rel "
    "data-method data-confirm data-testid data-field data-label aria-label aria-labelledby aria-checked "
    "aria-selected aria-expanded aria-disabled aria-busy aria-modal aria-haspopup aria-rowcount "
    "aria-rowindex aria-colindex"
).split()  # `value` only on buttons, checkboxes and radio buttons; `src` only on images, never a data: URL

BLOCK_TAGS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form frame frameset h1 h2 h3 h4 h5 h6 header hr html iframe legend li main menu nav ol p "
    "pre section summary table tbody td tfoot th thead tr ul".split()
)


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """One frame's content. A surface returns the same object for as long as nothing in it changes."""

    id: int  # new for each page load, and never used again by the surface
    frame: str  # "" at the top; else frame names (or ids, titles, or "#N") joined by "/"
    url: str
    base: str  # what its links are relative to
    title: str
    status: int  # of the response that delivered it; 0 if there was none
    root: Element


@dataclass(frozen=True, slots=True)
class Dialog:
    kind: Literal["alert", "confirm", "prompt"]
    text: str


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The front window: the newest popup while one is open. Its top document comes first."""

    documents: tuple[Document, ...]  # the last ones seen, while a dialog blocks the page
    dialog: Dialog | None = None
    loading: bool = False  # a navigation was asked for in some frame, and its page is not parsed yet
    fetching: bool = False  # a page awaits its load event, or a request made since the last action
    timers: bool = False  # a short timer or a finite animation that began since the last action is pending
    late: bool = False  # since the last action, such a timer changed the page or sent a request
    still: bool = False  # no script runs here, so only an action can change it
    presumed: bool = False  # the app never says that it has answered, so an old screen may pass for a new one
