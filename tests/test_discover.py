"""Discovery by a scripted model, in both wire formats. This tests the plumbing, not a model's skill."""

import re

import pytest

import byrote
from byrote.practice import PASSWORD, USER
from tests.scripted import FORMATS, Call, Endpoint

SIGN_IN = [("fill", "User ID", USER), ("fill", "Password", "{password}"), ("click", "Sign In", None)]
SEARCH = [
    ("click", "Member Search", None),
    ("fill", "Member No. or Name", "{member_id}"),
    ("click", "Search", None),
]


def following(*plan):
    """A script that takes each (action, name, value) on the last screen, or calls a function of it."""
    steps = iter(plan)

    def script(talk):
        step = next(steps)
        screen = "\n".join(m.text for m in reversed(talk.messages) if m.role != "system")  # newest first
        if callable(step):
            return step(screen, talk.last)
        action, name, value = step
        ref = re.search(rf'\[(e\d+) \w+ "{re.escape(name)}"', screen)[1]
        return Call("act", {"action": action, "ref": ref, "value": value, "intent": f"Use {name}"})

    return script


def discover(workspace, app, monkeypatch, script, provider="openai", **how):
    with Endpoint(script) as endpoint:
        for name, value in endpoint.env(provider).items():
            monkeypatch.setenv(name, value)
        how = {"secrets": ["password"], "model": f"{provider}:scripted", "engine": "direct"} | how
        saved = workspace.discover("task", app.url(), "Get a member's phone", {"member_id": "1002"}, **how)
        return saved, endpoint.requests


@pytest.mark.parametrize("provider", FORMATS)
def test_a_scripted_model_teaches_a_lookup_and_never_sees_the_secret(workspace, app, monkeypatch, provider):
    def read_phone(screen, last):
        assert "UNKNOWN_REF" in last
        return Call("read", {"output": "phone", "ref": re.search(r"Phone: \[(e\d+)\]", screen)[1]})

    script = following(
        *SIGN_IN,
        ("click", "Rates", None),
        *SEARCH,
        ("click", app.bank().members["1002"].name, None),
        lambda *_: Call("read", {"output": "phone", "ref": "e9999"}),
        read_phone,
        lambda *_: Call("finish", {"description": "A member's phone number."}),
    )
    saved, requests = discover(workspace, app, monkeypatch, script, provider)
    assert len(saved.plan.capability.steps) == 5  # without the detour to Rates
    assert saved.plan.capability.provenance.taught_by == f"{provider}:scripted"
    assert not any(PASSWORD in str(request.body) for request in requests)
    workspace.approve("task")
    result = workspace.replay("task", {"member_id": "1009"}, "direct")
    assert result.outputs == {"phone": app.bank().members["1009"].phone}


def test_a_model_cannot_call_a_write_a_read_and_may_decline(workspace, app, monkeypatch):
    def insist(screen, last):
        assert "WRITE_REFUSED" in last
        ref = re.search(r'\[(e\d+) link "Freeze Account"', screen)[1]
        return Call("act", {"action": "click", "ref": ref, "intent": "Freeze", "effect": "read"})

    def decline(_, last):
        assert "WRITE_REFUSED" in last
        return Call("decline", {"reason": "It needs a write."})

    member = ("click", app.bank().members["1002"].name, None)
    script = following(*SIGN_IN, *SEARCH, member, ("click", "Freeze Account", None), insist, decline)
    with pytest.raises(byrote.Stop, match="declined the goal: It needs a write"):
        discover(workspace, app, monkeypatch, script)
    assert app.bank().freezes == [] and workspace.library.names() == []


def test_a_model_that_goes_in_circles_is_stopped(workspace, app, monkeypatch):
    circles = [("click", "Rates", None), ("click", "Help", None)] * 20
    with pytest.raises(byrote.Stop) as stopped:
        discover(workspace, app, monkeypatch, following(*SIGN_IN, *circles))
    assert stopped.value.code == "NO_PROGRESS"


def test_a_budget_stops_a_model(workspace, app, monkeypatch):
    with pytest.raises(byrote.Stop, match="steps=4"):
        discover(workspace, app, monkeypatch, following(*SIGN_IN, *SEARCH), budget={"steps": "4"})
