"""Key presses as DevTools input events, on a US keyboard."""

from byrote.errors import Stop
from byrote.surfaces.browser.devtools import Json

_MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_MOVING = ("PageUp", "PageDown", "End", "Home", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown")
_NAMED = (
    {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Insert": 45, "Delete": 46}
    | {name: number for number, name in enumerate(_MOVING, 33)}
    | {f"F{n}": 111 + n for n in range(1, 25)}
)
# Each key's code and legacy number, with what it types plain and shifted.
_PRINTING = [
    *((f"Key{chr(n)}", n, chr(n).lower() + chr(n)) for n in range(65, 91)),
    *((f"Digit{n}", 48 + n, f"{n}{shifted}") for n, shifted in enumerate(")!@#$%^&*(")),
    *(("Space", 32, " "), ("Semicolon", 186, ";:"), ("Equal", 187, "=+"), ("Comma", 188, ",<")),
    *(("Minus", 189, "-_"), ("Period", 190, ".>"), ("Slash", 191, "/?"), ("Backquote", 192, "`~")),
    *(("BracketLeft", 219, "[{"), ("Backslash", 220, "\\|"), ("BracketRight", 221, "]}")),
    ("Quote", 222, "'\""),
]
_CHARACTERS = {
    character: (code, number, shifted * _MODIFIERS["Shift"])
    for code, number, characters in _PRINTING
    for shifted, character in enumerate(characters)
}


def key_events(chord: str) -> list[Json]:
    """Down and up for one character, or for a chord such as `Enter` or `Control+s`."""
    *held, key = [*chord[:-1].split("+")[:-1], "+"] if chord.endswith("+") else chord.split("+")
    key = " " if key == "Space" else key
    if not (len(key) == 1 or key in _NAMED) or not _MODIFIERS.keys() >= set(held):
        raise Stop("UNSUPPORTED", f"There is no key {chord!r}. Use a name such as Enter, F8 or Control+s.")
    code, number, modifiers = _CHARACTERS.get(key) or (key if key in _NAMED else "", _NAMED.get(key, 0), 0)
    for name in held:
        modifiers |= _MODIFIERS[name]
    text = "" if set(held) - {"Shift"} else key if len(key) == 1 else "\r" if key == "Enter" else ""
    event = {"key": key, "code": code, "windowsVirtualKeyCode": number, "modifiers": modifiers}
    return [event | {"type": "keyDown" if text else "rawKeyDown", "text": text}, event | {"type": "keyUp"}]
