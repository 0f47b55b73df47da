"""Learn an outcome from where a run stopped."""

import re
from collections.abc import Iterable

from byrote.capability.result import Result
from byrote.capability.schema import NOT_FOUND, Capability, Outcome
from byrote.locate.template import ANY, Context, names_in
from byrote.replay.report import Report
from byrote.screen.messages import ABSENCE, BREAKAGE, EXPIRY, REFUSAL, is_styled_as_message, news
from byrote.screen.tree import Screen
from byrote.screen.words import has_digit, meaning

PROBE_GRACE = 1.0  # a run that is meant to stop need not wait as long as one that is not
_SAYS_NOTHING = (
    "APP_ERROR",
    "TIMEOUT",
    "SESSION_EXPIRED",
    "SIGN_IN_FAILED",
    "UNREACHABLE",
    "POLICY",
    "ENTRY_CHANGED",
)
_DENIAL = re.compile(r"denied|forbidden|permission|authori[sz]|restricted", re.I)


def outcome_from(
    code: str,
    result: Result,
    report: Report,
    capability: Capability,
    context: Context,
    usual: Iterable[Screen] = (),
    usual_context: Context | None = None,
) -> Outcome | None:
    """`usual` has the screens of a run that succeeded. Nothing on them can be the sign of an outcome."""
    if result.error and result.error.code in _SAYS_NOTHING:
        return None
    after = report.last_action
    texts = {text for screen in usual for text in screen.texts}
    patterns = (message_pattern(text, context) for text in _messages(code, report, context))
    message = next(
        (
            p
            for p in patterns
            if meaning(p) and not any((usual_context or context).matches(p, t) for t in texts)
        ),
        None,
    )
    following = capability.steps[after : (result.error and result.error.step) or after + 1]
    keyed = any(step.target and step.target.keys for step in following)
    lacks_key = (
        code == NOT_FOUND and keyed and bool(message or (result.error and result.error.code == "NO_SUCH_KEY"))
    )
    return (
        Outcome(code=code, after=after, message=message, missing_key=lacks_key)
        if message or lacks_key
        else None
    )


def _messages(code: str, report: Report, context: Context) -> list[str]:
    if report.alert:
        return [] if BREAKAGE.search(report.alert) else [report.alert]
    if report.screen is None:
        return []
    ranked = []
    for node in news(report.screen, report.screen_before):
        text = node.name
        if len(text) > 300:
            continue
        if BREAKAGE.search(text) or EXPIRY.search(text):
            return []  # a broken page is a failure, whatever else it says
        styled, keyed = is_styled_as_message(node), bool(names_in(context.generalise(text)))
        absent, refused = bool(ABSENCE.search(text)), bool(REFUSAL.search(text))
        if code == NOT_FOUND:
            worded, eligible = absent, absent or (styled and not _DENIAL.search(text)) or (keyed and refused)
        else:
            worded, eligible = refused or bool(meaning(code) & meaning(text)), refused or absent or styled
            eligible = eligible or worded
        if eligible:
            named = bool(meaning(code) & meaning(text))
            ranked.append(((not worded, not named, not keyed, not styled, len(text.split()) < 2), text))
    return [text for _, text in sorted(ranked, key=lambda pair: pair[0])]


def message_pattern(text: str, context: Context) -> str:
    """Figures vary from one time to the next, except a zero, which is often the whole message."""
    words: list[str] = []
    for word in context.generalise(text).split():
        bare = re.sub(r"\{\w+\}", "", word)
        word = ANY if has_digit(bare) and not re.fullmatch(r"\W*(0|40[34])\W*", bare) else word
        if word != ANY or words[-1:] != [ANY]:
            words.append(word)
    return " ".join(words)
