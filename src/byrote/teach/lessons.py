"""Turn what an operator did into a draft, so that once it is approved the same stop needs nobody."""

from collections.abc import Callable
from dataclasses import dataclass

from byrote.capability.files import as_yaml
from byrote.capability.library import Library, Plan
from byrote.capability.schema import Capability, Outcome
from byrote.capability.steps import Act
from byrote.errors import Stop, UsageError
from byrote.replay.rescue import Episode
from byrote.screen.messages import is_prose, news
from byrote.screen.words import meaning
from byrote.teach.capture import is_hidden
from byrote.teach.compile import Compiler
from byrote.teach.draft import rebuilt
from byrote.teach.drive import Drive
from byrote.teach.journal import Acted, Marked, Reading
from byrote.teach.outcomes import message_pattern
from byrote.teach.repair import described, with_targets
from byrote.teach.route import Route

Learned = tuple[Capability, str]
Keep = Callable[[Capability], str]
"""Stores a draft, and says where it is, as in "as draft v2."."""
_LONGEST_SIGN = 200


@dataclass
class Lesson:
    episode: Episode
    drive: Drive
    answer: tuple[str, str] | None = None  # an outcome's code, and the message that the operator pointed at

    def applied_to(self, plan: Plan) -> Learned | None:
        if self.answer:
            return self._outcome(plan.capability, *self.answer)
        if self.episode.signing_in or any(map(is_hidden, self.drive.journal.entries)):
            return None
        return self._notice(plan.capability) if self.episode.in_the_way else self._mended(plan)

    def _outcome(self, capability: Capability, code: str, text: str) -> Learned | None:
        """Only a message that the run itself would have seen."""
        message = message_pattern(text, self.drive.journal.context)
        if text not in self.episode.screen.texts or not meaning(message) or text in self._usual_texts():
            return None
        outcome = Outcome(code=code, after=self.episode.after_step, message=message)
        return rebuilt(capability, outcomes=(*capability.outcomes, outcome)), f"the outcome {code}"

    def _usual_texts(self) -> set[str]:
        episode = self.episode
        seen = [
            screen
            for _, _, screen in episode.visit.report.reached
            if screen.content != episode.screen.content
        ]
        stuck_at = {page.document for page in episode.screen.pages}
        seen = [screen for screen in seen if {page.document for page in screen.pages} != stuck_at]
        return {text for screen in seen for text in screen.texts}

    def _notice(self, capability: Capability) -> Learned | None:
        episode, drive = self.episode, self.drive
        actions = [entry for entry in drive.journal.entries if isinstance(entry, Acted)]
        actions = [e for e in actions if e.requests or e.screen.content != e.after.content]
        if not actions or any(entry.effect == "write" for entry in actions):
            return None
        page, remaining = actions[0].node.page.document.id, actions[-1].after.texts
        said = [n for n in episode.screen.nodes if is_prose(n) and n.page.document.id == page]
        fresh = news(episode.screen, episode.before)
        signs = [n for n in said if n.name not in remaining and len(n.name) <= _LONGEST_SIGN]
        if not signs:
            return None
        # The fullest wording, so that another notice under the same heading still needs a person.
        sign = max(signs, key=lambda node: (node in fresh, len(node.name)))
        compiler = Compiler(drive.journal, Route(), drive.formats)
        known = compiler.known_screen(Marked("notice", sign, episode.screen), actions)
        # It may stand in for any page, and its form then leads to that one.
        anywhere = (rebuilt(step, target=rebuilt(step.target, form=None)) for step in known.dismiss)
        known = rebuilt(known, dismiss=tuple(anywhere))
        if any(each.text == known.text for each in capability.screens):
            return None
        return rebuilt(capability, screens=(*capability.screens, known)), f'the notice "{known.text}"'

    def _mended(self, plan: Plan) -> Learned | None:
        """The control that the operator used, or the value they pointed at, in place of a missing one."""
        episode, number = self.episode, self.episode.appeal.step
        if not number or episode.appeal.code not in ("TARGET_NOT_FOUND", "AMBIGUOUS"):
            return None
        step, entries = plan.capability.steps[number - 1], self.drive.journal.entries
        if isinstance(step, Act):
            first = next((e for e in entries if isinstance(e, Acted)), None)
            fits = first and (first.verb, first.value, first.effect) == (step.do, step.value, step.effect)
            entry: Acted | Reading | None = first if fits else None
        else:
            entry = next((e for e in entries if isinstance(e, Reading) and e.name == step.output), None)
        if entry is None or entry.node is None or entry.screen.content != episode.screen.content:
            return None
        target = described(plan, episode.visit, number, entry.node, entry.screen)
        if target is None or target == step.target:
            return None
        return with_targets(plan, {number: target}).capability, f"a new target for step {number}"


def draft_from(lessons: list[Lesson], keep: Keep) -> str | None:
    """The profile is left alone, so every approval stands."""
    if not lessons:
        return None
    job = lessons[0].episode.visit.job
    plan, learned = job.plan, []
    for lesson in (each for each in lessons if each.episode.visit.job is job):
        try:
            outcome = lesson.applied_to(plan)
        except (Stop, UsageError):
            continue  # what they used cannot be told from its neighbours
        if outcome:
            plan = Plan(outcome[0], plan.profile, plan.callees)
            learned.append(outcome[1])
    capability, what = plan.capability, " and ".join(learned)
    if not learned or any(job.redactor.private(text) != text for text in _new_lines(job.plan, plan)):
        return None
    caution = f"Learned from an operator, and not yet replayed: {what}"
    provenance = rebuilt(capability.provenance, cautions=(*capability.provenance.cautions, caution))
    return f"Learned {what}, {keep(rebuilt(capability, provenance=provenance))}"


def keep_in(library: Library, capability: Capability) -> str:
    """As the next version, unless that is there already."""
    newest = library.plan(capability.name).capability
    if rebuilt(capability, version=newest.version) != newest:
        newest = library.add(capability)
    return f"as draft v{newest.version}. To use it, run `byrote approve {newest.name}`."


def _new_lines(old: Plan, new: Plan) -> set[str]:
    return set(as_yaml(new.capability).splitlines()) - set(as_yaml(old.capability).splitlines())
