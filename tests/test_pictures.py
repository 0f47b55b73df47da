"""Pictures with labelled boxes, for a drive and for a scripted model."""

import json
import re
from base64 import b64decode, b64encode

import pytest
from mcp import types

from byrote import AsyncWorkspace
from byrote.errors import UsageError
from byrote.service.mcp.serving import called
from byrote.service.mcp.teaching import Teaching
from tests.command import Command
from tests.scripted import FORMATS, Call, Endpoint, in_order
from tests.site import Site

JPEG = b"\xff\xd8"
PAGE = "<h1>Stock</h1><p>On hand: <b>861</b></p><a href=/more>More</a>"


def pictures(talk):
    return re.findall(r"/9j/[\w+/=]+", json.dumps(talk.body))


@pytest.mark.parametrize("provider", FORMATS)
@pytest.mark.parametrize("strategy", ["tree", "screenshot", "hybrid"])
def test_a_model_gets_text_a_picture_or_both(workspace, monkeypatch, provider, strategy):
    script = in_order(
        Call("act", {"action": "scroll", "value": "down", "intent": "See the rest"}),
        Call("read", {"output": "on_hand", "ref": "e3", "type": "integer"}),
        Call("finish", {"description": "The stock on hand."}),
    )
    with Site({"/": PAGE}) as site, Endpoint(script) as endpoint:
        for name, value in endpoint.env(provider).items():
            monkeypatch.setenv(name, value)
        saved = workspace.discover("stock", site.url(), "Get the stock", observe=strategy)
    assert [step.do for step in saved.plan.capability.steps] == ["read"]
    assert [len(pictures(talk)) for talk in endpoint.requests] == [strategy != "tree"] * 3
    assert all(b64decode(each).startswith(JPEG) for each in pictures(endpoint.requests[-1]))
    assert ("[e3] 861" in json.dumps(endpoint.requests[0].body)) == (strategy != "screenshot")


def test_pictures_need_a_browser(workspace):
    with Site({"/": PAGE}) as site, pytest.raises(UsageError, match="needs a model and a browser"):
        workspace.discover("stock", site.url(), "Get the stock", observe="hybrid", engine="direct")


def test_a_picture_has_boxes_leaves_none_behind_and_is_the_same_whatever_the_secret(workspace, monkeypatch):
    def taken(secret):
        monkeypatch.setenv("BYROTE_SECRET_TOKEN", secret)
        with Site({"/": f"<p>{secret}</p>{PAGE}"}) as site:
            drive = workspace.drive(site.url(), secrets=["token"])
            text, labelled = drive.observe().text, drive.picture()
            assert drive.observe().text == text and drive.picture() == labelled
            assert labelled != drive._wait(drive._inner.session.picture())
            return b64encode(labelled)

    assert taken("kumquat-4711") == taken("pelican-0815-and-more")


def test_the_command_saves_a_picture_and_takes_actions_with_no_ref(tmp_path):
    byrote, file = Command(tmp_path), tmp_path / "screen.jpg"
    with Site({"/": PAGE, "/more": "<h1>More stock</h1>"}) as site:
        byrote("drive", "start", site.url())
        try:
            assert byrote("drive", "observe", "--picture", file)["picture"] == str(file)
            assert byrote("drive", "act", "navigate", "more")["screen"]["url"] == site.url("/more")
            assert byrote("drive", "act", "click", exits=2)["error"]["code"] == "BAD_ACTION"
        finally:
            byrote("drive", "stop")
    assert file.read_bytes().startswith(JPEG)


async def test_an_mcp_host_can_ask_for_a_picture(tmp_path):
    with Site({"/": PAGE}) as site:
        async with AsyncWorkspace(tmp_path) as workspace:
            toolbox = Teaching(workspace, [site.url()], {}).toolbox()
            await toolbox.call("drive_start", {"url": site.url()})
            (image,) = (await called(toolbox, types.CallToolRequestParams(name="drive_picture"))).content
    assert image.mime_type == "image/jpeg" and b64decode(image.data).startswith(JPEG)
