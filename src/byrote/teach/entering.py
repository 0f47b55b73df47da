"""Turn what a teacher typed or chose into a template that holds for any input."""

import re

from byrote.errors import UsageError
from byrote.locate.template import ANY, FIGURES, Binding, Context, escape, hole, names_in
from byrote.screen.model import TOGGLE_ROLES, Node
from byrote.screen.words import has_digit, has_letter
from byrote.session.entries import options_holding


def template_for(text: str, context: Context, secrets: dict[str, str]) -> str:
    """`{name}` stands for an input, output or secret. So does its example value, written out."""
    for name, value in secrets.items():
        if text == value:
            return hole(name)
    known = {*context.values, *secrets}
    parts = re.split(r"\{([A-Za-z_]\w*)\}", text)
    for name in parts[1::2]:
        if name not in known and name.rpartition("_")[0] not in secrets:
            have = ", ".join(map(hole, sorted(known))) or "none"
            raise UsageError(
                "UNKNOWN_NAME", f"There is no input or secret {{{name}}}. This drive has: {have}."
            )
    if len(parts) > 1:
        return "".join(hole(part) if i % 2 else escape(part) for i, part in enumerate(parts))
    # Inside other text, a value as short as "1" is more likely a coincidence.
    return context.only(n for n, b in context.values.items() if len(b.text) > 2 or b.means(text)).generalise(
        text
    )


def choice_for(template: str, node: Node, context: Context) -> tuple[str, str]:
    """The option that is meant, and a pattern that will find its like among another record's options."""
    if not node.options:
        raise UsageError(
            "BAD_ACTION", f"This {node.role} is not a list of options. Click it, then click an option."
        )
    text = context.fill(template)
    options = options_holding(text, node)
    if len(options) != 1:
        listed = " | ".join((options or node.options)[:30])
        count = f"{len(options)} options hold" if options else "No option holds"
        raise UsageError("NO_OPTION", f'{count} "{text}". Choose one of: {listed}')
    option = options[0]
    whole = Binding.of(text).means(option)
    if whole and not names_in(template) and not re.search(r"\d{3}|\d[.,]\d\d", option):
        return option, escape(option)
    if whole and re.fullmatch(r"\{\w+\}", template):
        return option, template
    chosen = Context({"chosen": Binding.of(text)}) if not whole else Context({})
    pattern = (context if whole else chosen).generalise(option)
    if whole and not has_letter(re.sub(r"\{\w+\}", "", pattern)) and not names_in(pattern):
        return option, pattern  # a number that is itself the choice, such as a year
    parts = re.split(r"(\{\w+\})", pattern)
    keeps_words = whole and not any(_is_the_choice(name, option, context) for name in names_in(pattern))
    loose = "".join(part if i % 2 else _around(part, keeps_words) for i, part in enumerate(parts))
    return option, loose.replace("{chosen}", template)


def suggestion_pattern(text: str, context: Context) -> str:
    """A suggestion's inputs, with holes for the rest. Punctuation that sets an input apart is kept."""
    parts = re.split(r"(\{\w+\})", context.generalise(text))

    def loose(part: str, follows_input: bool) -> str:
        mark = re.match(r" ?[-–—(\[<|,:·]", part) if follows_input and has_letter(part) else None
        return mark[0] + ANY if mark else _around(part, keeps_words=False)

    return "".join(part if i % 2 else loose(part, i > 0) for i, part in enumerate(parts))


def _is_the_choice(name: str, option: str, context: Context) -> bool:
    """Whether an input picks this option, as against being a part of each one's account number."""
    return (
        context.values[name].text.casefold() in option.casefold().replace("(", " ").replace(")", " ").split()
    )


def _around(text: str, keeps_words: bool) -> str:
    if not text:
        return ""
    if not has_letter(text):
        return FIGURES
    if not keeps_words:
        return ANY
    return re.sub(r"[\W\d_]+", lambda gap: FIGURES if has_digit(gap[0]) or gap[0] != " " else " ", text)


def check_suits(verb: str, node: Node) -> None:
    fits = {
        "fill": node.role == "textbox",
        "check": node.role in TOGGLE_ROLES,
    }.get(verb, True)
    if not fits:
        better = "select" if node.options else "check" if node.role in TOGGLE_ROLES else "click"
        better = "fill" if node.role == "textbox" else better
        raise UsageError(
            "BAD_ACTION", f'Cannot {verb} the {node.role} "{node.name}". Use {better}, or another ref.'
        )
