"""What a reviewer is told, and where an address may take an app's secrets."""

import pytest

from byrote.capability.explain import explain
from byrote.capability.library import Plan
from byrote.capability.profile import Profile
from byrote.capability.schema import Capability
from byrote.errors import UsageError
from byrote.session.site import Site


def click(name, **more):
    return {"do": "click", "target": {"role": "button", "name": name}, **more}


def profile(**more):
    tenants = {"default": {"url": "https://bank.example/"}, "old": {"url": "http://old.example/"}}
    return Profile.model_validate({"format": 1, "name": "bank", "tenants": tenants, **more})


def test_the_review_has_every_click_and_warns_of_a_write_with_no_read_back():
    search = click("Search", sends=["POST ? q"], listed={"role": "link", "name": "Open"})
    capability = Capability.model_validate(
        {"format": 1, "name": "pay", "version": 1, "app": "bank", "leave": click("Cancel")}
        | {"steps": [search, click("Pay", effect="write")]}
        | {"provenance": {"taught_by": "drive", "taught_on": "2027-01-02"}}
    )
    text = explain(Plan(capability, profile(sign_out=[click("Log off")]), {}))
    for told in ("Open", "Cancel", "Log off", "POST (the app's own address)", "false confirmation"):
        assert told in text


def test_a_url_cannot_send_the_secrets_of_an_https_app_in_the_clear(tmp_path):
    app = profile(secrets=["password"])
    with pytest.raises(UsageError, match="unencrypted"):
        Site.of(app, tmp_path, url="http://bank.example/")
    for url in ("https://copy.example/", "http://old.example/", "http://127.0.0.1:8000/"):
        assert Site.of(app, tmp_path, url=url).url == url
    assert Site.of(profile(), tmp_path, url="http://bank.example/").url == "http://bank.example/"
