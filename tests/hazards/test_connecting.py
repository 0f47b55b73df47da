"""Basic auth, private certificates and proxies, and what a long-lived or killed process leaves behind."""

import base64
import gc
import ssl
import subprocess
import sys
import time

import psutil
import pytest
import trustme

from byrote.errors import Stop
from tests.hazards.office import (
    PASSWORD,
    USER,
    Office,
    answer,
    edit_profile,
    keep,
    look_up,
    replay,
    start,
    teach,
)
from tests.site import Reply, Site

ENGINES = ["browser", "direct"]


@pytest.mark.parametrize("engine", ENGINES)
def test_basic_auth(workspace, office, monkeypatch, engine):
    header = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    challenge = Reply("Who is it?", 401, {"WWW-Authenticate": 'Basic realm="office"'})

    def guarded(page):
        return lambda hit: page(hit) if hit.headers.get("Authorization") == header else challenge

    office.pages = {"/": guarded(office.home), "/account": guarded(office.account)}
    network = {"basic_user": USER, "basic_secret": "password"}
    keep(workspace, look_up(start(workspace, office.url(), secrets=[], network=network, engine=engine)))
    assert answer(replay(workspace, engine=engine)) == "-45.10"
    office.hits.clear()
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "mistaken-1")
    assert [answer(replay(workspace, engine=engine)) for _ in range(2)] == ["SIGN_IN_FAILED"] * 2
    assert len(office.to("/")) == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_a_private_authority_and_a_client_certificate(workspace, tmp_path, monkeypatch, engine):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    network = {"ca_file": str(tmp_path / "ca.pem"), "client_certificate": str(tmp_path / "client.pem")}
    authority.cert_pem.write_to_path(network["ca_file"])
    authority.issue_cert("client.test").private_key_and_cert_chain_pem.write_to_path(
        network["client_certificate"]
    )
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    with Office(tls=tls) as office:
        with pytest.raises(Stop, match="not trusted"):
            start(workspace, office.url(), engine=engine)
        with pytest.raises(Stop) as refused:
            start(workspace, office.url(), engine=engine, network={"ca_file": network["ca_file"]})
        assert (refused.value.code in ("TLS", "UNREACHABLE"), office.hits) == (True, [])
        teach(workspace, office.url(), engine=engine, network=network)
        tenants = {"default": {"url": office.url(), "network": network}, "plain": {"url": office.url()}}
        edit_profile(workspace, tenants=tenants)
        assert answer(replay(workspace, engine=engine)) == "-45.10"
        assert answer(replay(workspace, engine=engine, tenant="plain")) == "TLS"


@pytest.mark.parametrize("engine", ENGINES)
def test_a_proxy(workspace, office, engine):
    with Site() as closed:
        url = closed.url()  # nothing listens here; `office` answers for it as its proxy
    with pytest.raises(Stop, match="could not be reached"):
        start(workspace, url, engine=engine)
    teach(workspace, url, engine=engine, network={"proxy": office.origin})
    assert answer(replay(workspace, engine=engine)) == "-45.10"
    assert {f"http://{hit.headers['Host']}/" for hit in office.hits} == {url}


WARM = """
import sys, byrote
with byrote.Workspace(sys.argv[1]) as w:
    print(w.replay("balance", {"account": "4712"}, "browser").status, flush=True)
    input()
"""


def test_a_killed_parent_leaves_no_browser(workspace, office):
    def is_running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    teach(workspace, office.url())
    command = [sys.executable, "-c", WARM, workspace.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "success\n"
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    deadline = time.monotonic() + 60
    while any(map(is_running, children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert children
    assert not any(map(is_running, children))


@pytest.mark.parametrize("engine", ENGINES)
def test_runs_leave_no_objects_behind(workspace, office, engine):
    def objects_after(runs):
        for number in range(runs):
            assert answer(replay(workspace, f"471{2 + number % 2}", engine=engine)) in ("-45.10", "9000.00")
        office.hits.clear()
        gc.collect()
        return len(gc.get_objects())

    teach(workspace, office.url())
    before = objects_after(6)
    assert objects_after(30) - before < 150
