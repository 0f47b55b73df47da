"""Of two identical controls in different frames or shadow trees, the taught one is used."""

import pytest

import byrote
from tests.hazards.finding import (
    AMOUNT,
    CODE,
    SEARCH,
    SUBMIT,
    in_divs,
    posts,
    replay,
    shop,
    teach_lookup,
    teach_payment,
)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with byrote.Workspace(tmp_path_factory.mktemp("finding")) as opened:
        yield opened


@pytest.fixture
def site():
    with shop() as running:
        yield running


TASKS = {"/stock": (teach_lookup, {"code": "ZZ9"}), "/pay": (teach_payment, {"amount": "7"})}


def marked(side, action):
    field, button = (CODE, SEARCH) if action == "/stock" else (AMOUNT, SUBMIT)
    form = in_divs(action, [field], [button])
    return form.replace("</form>", f"<input type=hidden name=side value={side}></form>")


def named_frames(site, sides):
    return (
        "<frameset cols=*,*>" + "".join(f"<frame name={side} src=/{side}>" for side in sides) + "</frameset>"
    )


def unnamed_frames(site, sides):
    return "".join(f"<iframe src=/{side}></iframe>" for side in sides)


def nested_frames(site, sides):
    for side in sides:
        site.pages[f"/around-{side}"] = f"<iframe name=inner src=/{side}></iframe>"
    return "".join(f"<iframe name={side} width=400 height=250 src=/around-{side}></iframe>" for side in sides)


def written_frames(site, sides):
    writes = (
        f"with (frames.{side}.document) {{ write(`{site.pages['/' + side]}`); close() }}" for side in sides
    )
    return (
        "".join(f"<iframe name={side}></iframe>" for side in sides) + f"<script>{';'.join(writes)}</script>"
    )


def shadow_trees(site, sides):
    fills = (
        f"{side}.attachShadow({{mode: 'open'}}).innerHTML = `{site.pages['/' + side]}`" for side in sides
    )
    return "".join(f"<div id={side}></div>" for side in sides) + f"<script>{';'.join(fills)}</script>"


@pytest.mark.parametrize("action", TASKS)
@pytest.mark.parametrize("build", [named_frames, unnamed_frames, nested_frames, written_frames, shadow_trees])
def test_of_two_identical_forms_the_taught_one_is_used(workspace, site, build, action):
    site.pages |= {f"/{side}": marked(side, action) for side in ("ours", "theirs")}
    site.pages["/"] = build(site, ("theirs", "ours"))
    teach_it, inputs = TASKS[action]
    name = teach_it(workspace, site, nth=1)

    site.pages["/"] = build(site, ("ours", "theirs"))
    result = replay(workspace, site, name, inputs, "browser")
    assert (result.error, posts(site)) == (None, [(action, inputs | {"side": "ours"})])

    site.pages["/"] = build(site, ("theirs",))
    assert replay(workspace, site, name, inputs, "browser", stops=True).status == "failure"
    assert posts(site) == []


@pytest.mark.parametrize("action", TASKS)
def test_a_form_in_a_frame_of_another_origin_is_told_from_the_pages_own(workspace, site, action):
    with shop() as partner:
        origin = partner.origin.replace("127.0.0.1", "localhost")  # another site, so another process
        partner.pages["/"] = marked("ours", action)
        site.pages["/"] = marked("theirs", action) + f"<iframe src={origin}/></iframe>"
        teach_it, inputs = TASKS[action]
        name = teach_it(workspace, site, nth=1, allow_origins=[origin])
        partner.hits.clear()
        assert replay(workspace, site, name, inputs, "browser").error is None
        assert (posts(site), posts(partner)) == ([], [(action, inputs | {"side": "ours"})])
