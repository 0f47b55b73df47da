from selectolax.lexbor import LexborHTMLParser

from byrote.evidence import RunStore
from byrote.evidence.walkthrough import walkthrough
from byrote.guard.redact import Redactor

MARKUP = '"><script>alert(1)</script>'


def test_the_page_tells_the_run_and_keeps_text_as_text(tmp_path):
    store = RunStore(tmp_path)
    log = store.start("replay", "transfer", Redactor())
    log.event("inputs", values={"memo": MARKUP}, version=2, engine="browser", url="http://app.test/")
    log.event("step", number=1, text="Click Search", found_by=["name"], drift=["label"], ms=41.2, intent=None)
    log.event("recovery", kind="notice", message="Closed a notice")
    log.event("blocked", request="POST /track", reason="not taught")
    log.event("write", step=2, state="not_made")
    log.event("model", text=MARKUP, tool="click", arguments={"ref": "e4"}, tokens=120)
    log.event("handoff", operator="console")
    log.picture(b"\xff\xd8jpeg", MARKUP)
    log.finish(
        "failure", outputs={}, outcome=None, error={"code": "TIMEOUT", "message": "No answer", "step": 2}
    )
    page = LexborHTMLParser(walkthrough(store.load(log.run_id)))
    for shown in (
        "Click Search",
        "41 ms",
        "POST /track",
        "not made",
        "console",
        "No answer",
        "at step 2",
        MARKUP,
    ):
        assert shown in page.body.text()
    assert not page.css("script, link, a")
    assert page.css_first("img").attributes == {"src": "data:image/jpeg;base64,/9hqcGVn", "alt": MARKUP}


def test_an_interrupted_run_says_so(tmp_path):
    store = RunStore(tmp_path)
    log = store.start("teach", "transfer", Redactor())
    log.flush()
    assert "was killed" in walkthrough(store.load(log.run_id))
