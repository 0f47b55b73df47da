"""The parts of automations that need no service: files, paths, signatures and ticks."""

import json
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import yaml
from croniter import croniter
from hypothesis import given, settings
from hypothesis import strategies as st

import byrote
from byrote.capability.files import parse
from byrote.capability.library import Library
from byrote.errors import ByroteError
from byrote.service.automations.definition import Automation, Webhook, read
from byrote.service.automations.deliveries import opened, parsed
from byrote.service.automations.engine import tick_identity
from byrote.service.automations.firings import Firings
from byrote.service.automations.templates import MISSING, fill, is_among
from byrote.service.fleet.hub import Hub
from byrote.store.tables import firings, states
from tests.control import lessons
from tests.control.events import SCHEMES, delivery

SECRET = "whsec_" + "Ab1+" * 8
LOOKUP = {"format": 1, "capability": "savings_balance", "inputs": {"member_id": "1002"}}
PAYMENT = {"capability": "transfer", "inputs": {"member_id": "1002", "amount": "5", "memo": "rent"}}
quick = settings(derandomize=True, max_examples=60, deadline=None)


def webhook(scheme, **more):
    return Webhook(
        scheme=scheme, secret="s", **({"sent_at": "event.sent_at"} if scheme == "hmac" else {}) | more
    )


def receive(hook, headers, body, secret=SECRET):
    return opened(hook, secret, {name.lower(): value for name, value in headers.items()}, body)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    lessons.furnish(root := tmp_path_factory.mktemp("taught"), {"default": "http://127.0.0.1/"})
    return root


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cron": "daily"}, "five fields"),
        ({"cron": "0 0 30 2 *"}, "a time that will come"),
        ({"cron": "R * * * *"}, "five fields"),
        ({"time_zone": "../../etc"}, "name a time zone"),
        ({"webhook": {"scheme": "hmac", "secret": "s"}}, "set sent_at"),
        ({"webhook": {"scheme": "standard", "secret": SECRET}}, "webhook.secret"),
        ({"prompt": "Do it.", "tools": ["transfer"]}, "either a capability"),
        ({"capability": "gone"}, "no capability 'gone'"),
        ({"tenant": "west"}, "no tenant 'west'"),
        ({"inputs": {}}, "'member_id' is missing"),
        ({"inputs": {"member_id": {"event.id": None}}}, "put it in quotes"),
        ({"inputs": {"member_id": "{evnt.id}"}}, "stands for nothing"),
        ({"inputs": {"member_id": "{state.last}"}}, "stands for nothing"),
        ({"inputs": {"member_id": "{event.id}"}, "cron": "0 6 * * *"}, "stands for nothing"),
        ({"remember": {"last": "{outputs.balance}"}}, "gives: savings_balance"),
        ({"remember": {"last": "{outputs.savings_balance.0}"}}, "nothing at"),
        ({"remember": {"last": "{outputs}"}}, None),
        (PAYMENT | {"inputs": PAYMENT["inputs"] | {"amount": "five"}}, "Input 'amount'"),
        (PAYMENT | {"cron": "0 6 1 * *"}, "repeat_writes"),
        (PAYMENT | {"cron": "0 6 1 * *", "repeat_writes": True}, None),
        ({"cron": "0 6 L JAN-MAR,oct *"}, None),
    ],
)
def test_a_file_is_checked_against_its_capability(taught, tmp_path, fields, cause):
    (path := tmp_path / "a.yaml").write_text(yaml.safe_dump(LOOKUP | fields))
    if cause is None:
        assert read(path, Library(taught)).enabled
    else:
        with pytest.raises(ByroteError, match=cause) as refusal:
            read(path, Library(taught))
        assert SECRET not in refusal.value.message


def test_the_examples_in_the_docs_parse():
    page = Path(__file__).parents[2] / "docs/automations.md"
    examples = [part.partition("```")[0] for part in page.read_text().split("```yaml\n")[1:]]
    assert len([parse(Automation, example.encode(), page) for example in examples]) > 3


def test_paths_reach_rows_and_headings_with_dots():
    scope = {"outputs": {"rows": [{"No.": "1"}, {"No.": "2", "Sum": Decimal("1E+3")}]}}
    assert fill("{outputs.rows.-1.No.}", scope) == "2"
    assert fill("{{{outputs.rows.1.Sum}}}", scope) == "{1000}"
    assert fill("{outputs.rows.2.No.}", scope) is fill("{outputs.rows.0.No..x}", scope) is MISSING
    with pytest.raises(ByroteError, match="no text or number"):
        fill("all of {outputs.rows}", scope)


@quick
@given(st.text())
def test_what_an_event_says_is_never_filled_in_again(text):
    scope = {"event": {"a": text + "{event.b}", "b": "!"}}
    assert fill("<{event.a}>", scope) == f"<{text}{{event.b}}>"


def test_a_filter_compares_numbers_by_value_and_text_exactly():
    assert is_among(Decimal("1.0"), ("x", "sNaN", "1")) and is_among(True, ("true",))
    assert not any(is_among(value, ("1",)) for value in ("01", True, [1], None, MISSING))


@quick
@given(st.decimals(-(10**30), 10**30, places=8))
def test_numbers_stay_exact(number):
    assert fill("{event.0} ", {"event": parsed(f"[{number}]".encode())}) == f"{number:f} "


@pytest.mark.parametrize(
    "body",
    ['{"a": 1, "a": 2}', "[NaN]", "[1e999999999999999999999]", "[1e100]", '["\\ud800"]', "[" * 33 + "]" * 33],
)
def test_json_that_is_ambiguous_or_absurd_is_refused(body):
    with pytest.raises(ByroteError, match="The event is not JSON"):
        parsed(body.encode())


@quick
@given(st.sampled_from(SCHEMES), st.data())
def test_a_change_to_anything_signed_is_refused(scheme, data):
    headers, body = delivery(dict(webhook(scheme)), SECRET, {"sum": 10})
    assert receive(webhook(scheme), headers, body).event["sum"] == 10
    if name := data.draw(st.sampled_from([None, *headers])):
        headers[name] = data.draw(st.text(max_size=30))
    else:
        body = body.replace(b"sum", data.draw(st.binary(max_size=2)))
    with pytest.raises(ByroteError, match="signature"):
        receive(webhook(scheme), headers, body)


def test_one_good_signature_among_several_is_enough():
    headers, body = delivery({"scheme": "standard"}, SECRET, {}, id="msg_1")
    headers["webhook-signature"] = f"v1,b2xk v1a,b3RoZXI= {headers['webhook-signature']}"
    assert receive(webhook("standard"), headers, body).identity == "msg_1"


def test_a_plain_hmac_body_may_give_its_time_in_any_usual_form():
    def sent(at, **more):
        return receive(
            webhook("hmac", **more), *delivery(dict(webhook("hmac")), SECRET, json.dumps({"sent_at": at}))
        )

    now = datetime.now(UTC)
    assert all(map(sent, (time.time(), int(time.time() * 1000), f"{now:%Y-%m-%dT%H:%M:%SZ}")))
    assert sent(None, sent_at="unknown") and sent(time.time() - 400, max_age_seconds=900)
    for at in (None, f"{now:%Y-%m-%dT%H:%M:%S}", "soon", "9" * 400, (now - timedelta(hours=1)).isoformat()):
        with pytest.raises(ByroteError, match=r"has no time|seconds from ours"):
            sent(at)


@pytest.mark.parametrize(
    ("cron", "day", "times"),
    [
        ("30 1 * * *", (11, 7), ["01:30"]),
        ("30 * * * *", (11, 7), ["00:30", "01:30", "01:30", "02:30"]),
        ("30 2 * * *", (3, 14), ["03:00"]),
        ("30 * * * *", (3, 14), ["00:30", "01:30", "03:30"]),
    ],
)
def test_ticks_on_the_nights_that_clocks_change(cron, day, times):
    """DBOS walks its schedules with croniter, in just this way."""
    automation, zone = (
        Automation(**LOOKUP, cron=cron, time_zone="America/New_York"),
        ZoneInfo("America/New_York"),
    )
    midnight, fired = datetime(2027, *day, tzinfo=zone), {}
    ticks = croniter(cron, midnight, second_at_beginning=True)
    while (at := ticks.get_next(datetime)).timestamp() < midnight.timestamp() + (
        4 if day[0] > 3 else 3
    ) * 3600:
        fired.setdefault(tick_identity(automation, at.astimezone(UTC)), f"{at:%H:%M}")
    assert list(fired.values()) == times


async def test_old_firings_are_pruned_and_a_store_outlives_them(tmp_path):
    async with byrote.AsyncWorkspace(tmp_path) as workspace:
        table, row = Firings(hub := Hub(workspace)), dict.fromkeys(("trigger", "revision", "status"), "")
        row |= {"event": b"", "journal": b"", "attempt": 1, "created": 0}
        with hub.database.transaction() as connection:
            for name, finished in {"kept": 1, "gone": 1, "open": None, "new": time.time()}.items():
                names = dict.fromkeys(("id", "key", "automation"), name)
                connection.execute(firings.insert(), row | names | {"finished": finished})
                connection.execute(states.insert(), {"automation": name, "content": b"", "changed": 0})
        table.prune(["kept"])
        with hub.database.reading() as connection:
            assert set(connection.scalars(firings.select())) == {"open", "new"}
            assert set(connection.scalars(states.select())) == {"kept", "open", "new"}
