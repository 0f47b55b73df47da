"""What a screen says in place of the checkpoint: an outcome, a known screen, or a lapsed session."""

from byrote.capability.library import Plan
from byrote.capability.profile import KnownScreen
from byrote.capability.schema import NOT_FOUND, Outcome
from byrote.errors import Stop
from byrote.locate.find import find
from byrote.locate.target import Found
from byrote.locate.template import Context
from byrote.replay.report import Answered
from byrote.replay.sequel import Sequel
from byrote.screen.messages import EXPIRY, is_prose, news, says_no_record
from byrote.screen.model import WHOLE_PAGE, Node
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.session.session import summary

_MOST_TEXTS_BESIDE_A_MESSAGE = 3  # more, and it may be a record that lacks something


class Signs:
    def __init__(self, plan: Plan, context: Context) -> None:
        self._plan = plan
        self._context = context

    def _showing(self, pattern: str, screen: Screen) -> Node | None:
        texts = (node for node in screen.nodes if node.value is None and node.name)
        return next((node for node in texts if self._context.matches(pattern, node.name)), None)

    def _outcomes(self, sequel: Sequel) -> list[tuple[Outcome, str]]:
        outcomes = self._plan.capability.outcomes
        return [(each, each.message) for each in outcomes if each.message and each.after == sequel.number]

    def notice(self, screen: Screen, signed_in: bool) -> tuple[KnownScreen, Node] | None:
        """A known screen that can be cleared. Raises for one that cannot."""
        for known in self._plan.screens:
            node = self._showing(known.text, screen)
            if node and known.kind == "error":
                raise Stop("APP_ERROR", f'The app says "{node.name}".')
            if node and known.kind == "expired" and signed_in:
                raise Stop("SESSION_EXPIRED", f'The app says "{node.name}".')
            if node and known.dismiss:
                return known, node
        return None

    def raise_if_alerted_outcome(self, sequel: Sequel, text: str) -> None:
        for outcome, message in self._outcomes(sequel):
            if self._context.matches(message, text):
                raise Answered(outcome.code, text)

    def raise_if_outcome(self, sequel: Sequel, screen: Screen, fresh: bool, key_is_listed: bool) -> None:
        for outcome, message in self._outcomes(sequel):
            node = None if outcome.code == NOT_FOUND and key_is_listed else self._showing(message, screen)
            if node and (fresh or not sequel.before or node.name not in sequel.before.texts):
                raise Answered(outcome.code, node.name)

    def raise_if_reworded_not_found(self, sequel: Sequel, screen: Screen) -> None:
        """A tenant that has renamed the controls words its NOT_FOUND in its own way too."""
        if any(outcome.code == NOT_FOUND for outcome, _ in self._outcomes(sequel)):
            said = news(screen, sequel.before)
            lists = any(table.rows for page in screen.pages for table in page.tables)
            node = next((node for node in said if says_no_record(node.name)), None)
            if node and not lists and len(said) <= _MOST_TEXTS_BESIDE_A_MESSAGE:
                raise Answered(NOT_FOUND, node.name)

    def raise_if_unauthorised(self, requests: list[Request]) -> None:
        if denied := next((summary(request) for request in requests if request.status == 401), None):
            if self._plan.profile.sign_in:
                raise Stop("SESSION_EXPIRED", f"{denied} answered 401.")
            raise Stop("SIGN_IN_FAILED", f"{denied} answered 401. Check network.basic_user and its secret.")

    def raise_if_signed_out(self, sequel: Sequel, screen: Screen) -> None:
        if not self._plan.profile.sign_in:
            return
        if self.sign_in_form(screen):
            raise Stop("SESSION_EXPIRED", "The app asked to sign in again.")
        said = next((n.name for n in screen.nodes if is_prose(n) and EXPIRY.search(n.name)), sequel.alert)
        if said and EXPIRY.search(said) and len(said) < 300:
            raise Stop("SESSION_EXPIRED", f'The app says "{said}".')

    def sign_in_form(self, screen: Screen) -> bool:
        steps = [step for step in self._plan.profile.sign_in if step.target.role != WHOLE_PAGE]
        first_page = steps[: next((i for i, step in enumerate(steps) if step.sends), len(steps) - 1) + 1]

        def is_in(frame: str) -> bool:
            targets = (step.target.model_copy(update={"frame": frame}) for step in first_page)
            return all(isinstance(find(target, screen, self._context), Found) for target in targets)

        return any(is_in(page.document.frame) for page in screen.pages)
