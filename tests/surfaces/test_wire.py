"""The shared HTTP client, judged by what real servers receive."""

import asyncio
import gzip
import ssl

import pytest
import trustme

from byrote.errors import SetupError
from byrote.screen.request import Request
from byrote.surfaces import wire as wire_module
from byrote.surfaces.seam import Connection
from byrote.surfaces.wire import Wire
from tests.site import DROP, Reply, Site, redirect


@pytest.fixture
def site():
    with Site({"/": "hello"}) as site:
        yield site


@pytest.fixture
async def connect():
    wires = []

    def connect(*sites, cookies=False, **settings):
        origins = tuple(site.origin for site in sites)
        wires.append(Wire(Connection(origins, lambda _: "allow", **settings), cookies))
        return wires[-1]

    yield connect
    for wire in wires:
        await wire.close()


async def send(wire, url, method="GET", once=False):
    request = Request(method, url)
    return request, await wire.send(request, {}, once=once)


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "DELETE"])
async def test_a_write_arrives_once_when_the_connection_drops(site, connect, method):
    site.pages["/pay"] = DROP
    wire = connect(site)
    await send(wire, site.url())
    request, response = await send(wire, site.url("/pay"), method, once=True)
    assert (response, request.error, len(site.to("/pay"))) == (None, "dropped", 1)


async def test_a_read_survives_one_dropped_connection(site, connect):
    site.pages["/"] = lambda _: DROP if len(site.hits) == 1 else "again"
    request, response = await send(connect(site), site.url())
    assert (request.status, response.body) == (200, b"again")


async def test_half_an_answer_is_no_answer(site, connect):
    site.pages["/"] = Reply("half", headers={"Content-Length": "99", "Connection": "close"})
    wire = connect(site)
    request = Request("POST", site.url())
    assert await wire.send(request, {}, once=True) is None
    assert (request.status, request.error) == (0, "dropped")


async def test_a_closed_port_is_unreachable(connect):
    with Site() as gone:
        wire = connect(gone)
    request, _ = await send(wire, gone.url(), once=True)
    assert request.error == "unreachable"


async def test_other_origins_receive_nothing(site, connect):
    with Site() as other:
        site.pages["/"] = redirect(other.url())
        wire = connect(site)
        assert (await send(wire, site.url()))[1].header("location") == other.url()
        disguised = other.url().replace("//", f"//{site.origin.removeprefix('http://')}@")
        for url in (other.url(), disguised, "http://[", "about:blank"):
            assert (await send(wire, url))[0].error == "blocked"
        assert not other.hits


async def test_the_address_is_sent_as_encoded(site, connect):
    await send(connect(site), site.url("/a%2Fb/%7e/%41"))
    assert site.hits[0].path == "/a%2Fb/%7e/%41"


async def test_bodies_are_decompressed_up_to_a_limit(site, connect, monkeypatch):
    site.pages["/"] = Reply(gzip.compress(b"x" * 5000), headers={"Content-Encoding": "gzip"})
    wire = connect(site)
    _, response = await send(wire, site.url())
    assert (response.body, response.header("content-encoding")) == (b"x" * 5000, "")
    monkeypatch.setattr(wire_module, "MAX_BODY", 4999)
    assert (await send(wire, site.url()))[0].error == "too large"


@pytest.mark.parametrize(("cookies", "sent"), [(True, "id=a=b/c"), (False, None)])
async def test_cookies_are_kept_only_if_asked(site, connect, cookies, sent):
    site.pages["/"] = Reply(headers={"Set-Cookie": "id=a=b/c; Path=/"})
    wire = connect(site, cookies=cookies)
    await send(wire, site.url())
    await send(wire, site.url(), once=True)
    assert site.hits[1].headers["Cookie"] == sent


async def test_basic_auth_goes_to_the_first_origin_only(site, connect):
    with Site() as second:
        wire = connect(site, second, basic_auth=("a", "b"))
        await send(wire, site.url())
        await send(wire, second.url())
        assert [each.hits[0].headers["Authorization"] for each in (site, second)] == ["Basic YTpi", None]


async def test_only_the_named_proxy_is_used(site, connect, monkeypatch):
    with Site({"/": "proxied"}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        assert (await send(connect(site), site.url()))[1].body == b"hello"
        assert (await send(connect(site, proxy=proxy.origin), site.url()))[1].body == b"proxied"


async def test_a_private_authority_and_a_client_certificate(connect, tmp_path):
    authority, ca_file, client = trustme.CA(), tmp_path / "ca.pem", tmp_path / "client.pem"
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("client.test").private_key_and_cert_chain_pem.write_to_path(client)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    with Site({"/": "private"}, tls) as site:
        assert (await send(connect(site), site.url()))[0].error == "tls"
        assert (await send(connect(site, ca_file=ca_file), site.url()))[1] is None
        assert not site.hits
        _, response = await send(connect(site, ca_file=ca_file, client_certificate=client), site.url())
        assert response.body == b"private"
        with pytest.raises(SetupError, match=r"missing\.pem"):
            connect(site, ca_file=tmp_path / "missing.pem")


@pytest.mark.parametrize(
    "framed", [b"Transfer-Encoding: chunked\r\n\r\n3\r\nok\n\r\n0\r\n\r\n", b"Content-Length: 3\r\n\r\nok\n"]
)
async def test_stray_bytes_after_a_writes_answer_do_not_lose_it(framed):
    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + framed + b"0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        origin = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        wire = Wire(Connection((origin,), lambda _: "allow"), cookies=False)
        response = await wire.send(Request("POST", f"{origin}/save"), {}, once=True)
        await wire.close()
    assert (response.status, response.body) == (200, b"ok\n")
