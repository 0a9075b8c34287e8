"""Against a server on the loopback interface. Every other name and address is a mock."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2
import httpx
import numpy as np
import pytest

from writerid.errors import BadPageError, MissingError, UnavailableError, WriteridError
from writerid.sources import download as web
from writerid.sources.download import download
from writerid.sources.iiif import list_manifest
from writerid.sources.listing import list_scans
from writerid.sources.pages import read_pages

PNG = cv2.imencode(".png", np.full((4, 6), 200, np.uint8))[1].tobytes()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        answers = self.server.routes.get(self.path, [(404, {}, b"")])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        status, headers, body = answer() if callable(answer) else answer
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.routes, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    clock = SimpleNamespace(sleep=waits.append, time=time.time, monotonic=time.monotonic)
    monkeypatch.setattr(web, "time", clock)
    monkeypatch.setattr(web, "getproxies", dict)
    return waits


@pytest.fixture
def network(monkeypatch):
    """No sockets: names resolve by ``addresses``, and ``answer`` answers every request."""
    network = SimpleNamespace(addresses={}, requests=[], answer=lambda _: httpx.Response(200))

    def handle(request):
        network.requests.append(request)
        return network.answer(request)

    def resolve(host, *_, **__):
        return [(0, 0, 0, "", (address, 0)) for address in network.addresses[host]]

    client = httpx.Client(transport=httpx.MockTransport(handle))
    monkeypatch.setattr(web, "_client", lambda host: client)
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return network


def ok(body):
    return [(200, {}, body if isinstance(body, bytes) else json.dumps(body).encode())]


def manifest3(*bodies):
    canvases = [{"label": {"en": ["1r"]}, "items": [{"items": [{"body": b}]}]} for b in bodies]
    return {"type": "Manifest", "items": canvases}


def image(url, **more):
    return {"id": url, "type": "Image", **more}


def test_a_collection_of_both_versions(server):
    service = {"@id": f"{server.url}/i2/", "profile": "http://iiif.io/api/image/2/level1.json"}
    resource = {"@id": "small.jpg", "@type": "dctypes:Image", "service": service}
    canvases = [{"images": []}, {"label": "2v", "images": [{"resource": resource}]}]
    choice = [image("small.jpg", service=[{"id": "/i3", "type": "ImageService3"}]), image("x-ray")]
    members = [{"id": "/a/manifest.json"}, {"id": "/b.json"}, {"id": "/all"}]
    server.routes = {
        "/all": ok({"type": "Collection", "items": members}),
        "/a/manifest.json": ok({"@type": "sc:Manifest", "sequences": [{"canvases": canvases}]}),
        "/b.json": ok(manifest3({"type": "Choice", "items": choice})),
        "/i2/full/full/0/default.jpg": ok(PNG),
        "/i3/full/max/0/default.jpg": [(302, {"Location": "/moved"}, b"")],
        "/moved": ok(PNG),
    }
    listing = list_scans([f"{server.url}/all"])
    assert len(server.requests) == 3
    assert [(s.id, s.volume, s.sequence, s.columns) for s in listing.scans] == [
        ("all/a/2", "all/a", 2, {"canvas": "2v"}),
        ("all/b/1", "all/b", 1, {"canvas": "1r"}),
    ]
    assert listing.unmatched_rows == [f"{server.url}/a/manifest.json, canvas 1: no image"]
    assert [page.grey.shape for s in listing.scans for page in read_pages(s)] == [(4, 6)] * 2


def test_a_lost_manifest_is_reported_and_forbids_pruning(server):
    server.routes["/all"] = ok({"@type": "sc:Collection", "manifests": ["/lost", "/m"]})
    server.routes["/m"] = ok(manifest3(image("p.jpg")))
    listing = list_scans([f"{server.url}/all"])
    assert ([scan.id for scan in listing.scans], listing.complete) == (["all/m/1"], {"all": False})
    assert listing.unmatched_rows == [f"{server.url}/lost: HTTP 404 Not Found"]


def test_a_local_manifest_may_name_local_files(tmp_path):
    (tmp_path / "p 1.png").write_bytes(PNG)
    (tmp_path / "ms.json").write_text(json.dumps(manifest3(image("p%201.png"))))
    (page,) = read_pages(*list_scans([str(tmp_path / "ms.json")]).scans)
    assert (page.id, page.grey.shape) == ("ms/1", (4, 6))


@pytest.mark.parametrize("body", [b"<html>", b"[]", b"{}", b'{"type": "Manifest", "items": [1]}'])
def test_what_is_no_manifest(server, body):
    server.routes["/m"] = ok(body)
    with pytest.raises(WriteridError, match="/m: not a IIIF manifest"):
        list_scans([f"{server.url}/m"])


def test_back_off_and_retry_after(server, waits):
    later = {"Retry-After": formatdate(time.time() + 60, usegmt=True)}
    short = (200, {"Content-Length": "99"}, b"half")
    server.routes["/x"] = [(500, {}, b""), short, (429, {"Retry-After": "7"}, b"")]
    server.routes["/x"] += [(503, later, b""), *ok(b"whole")]
    assert download(f"{server.url}/x", 99) == b"whole"
    assert 0.5 <= waits[0] < waits[1] < waits[2] == 7
    assert 30 < waits[3] <= 60


@pytest.mark.parametrize(
    ("answer", "error", "requests"),
    [
        ((503, {}, b""), UnavailableError, web.ATTEMPTS),
        ((429, {"Retry-After": "86400"}, b""), UnavailableError, 1),
        ((403, {}, b""), UnavailableError, 1),
        ((404, {}, b""), MissingError, 1),
        ((200, {}, bytes(100)), BadPageError, 1),
        ((302, {"Location": "/x"}, b""), BadPageError, web.MAX_REDIRECTS + 1),
    ],
)
def test_giving_up(server, answer, error, requests):
    server.routes["/x"] = [answer]
    with pytest.raises(error, match="/x"):
        download(f"{server.url}/x", 99)
    assert len(server.requests) == requests


def test_a_time_out_is_retried(network):
    def silent(request):
        raise httpx.ReadTimeout("timed out")

    network.answer = silent
    with pytest.raises(UnavailableError, match="timed out"):
        download("http://library.test/x", 9)
    assert len(network.requests) == web.ATTEMPTS


def test_connections_to_a_host_are_bounded(server):
    active, seen = [], []

    def slow():
        active.append(1)
        seen.append(len(active))
        time.sleep(0.02)
        active.pop()
        return 200, {}, b"x"

    server.routes["/x"], web.time.sleep = [slow], time.sleep
    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(download, [f"{server.url}/x"] * 12, [9] * 12)) == {b"x"}
    assert max(seen) <= web.CONNECTIONS_PER_HOST


@pytest.mark.parametrize("url", ["file:///scans/p.png", "s3://bucket/p.png"])
def test_a_remote_manifest_cannot_name_files(network, url):
    network.answer = lambda _: httpx.Response(200, json=manifest3(image(url)))
    with pytest.raises(WriteridError, match="cannot name"):
        list_scans(["https://library.test/m"])
    network.answer = lambda _: httpx.Response(302, headers={"Location": url})
    with pytest.raises(BadPageError, match="not an HTTP address"):
        download("https://library.test/p", 9)


@pytest.mark.parametrize("named", ["http://other.test/p", "/redirect"])
@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "::1", "::ffff:10.0.0.1"],
)
def test_a_remote_manifest_cannot_lead_to_private_addresses(network, address, named):
    network.addresses["other.test"] = ["93.184.216.34", address]
    network.answer = lambda request: (
        httpx.Response(302, headers={"Location": "http://other.test/p"})
        if request.url.path == "/redirect"
        else httpx.Response(200, json=manifest3(image(named)))
    )
    (page,) = read_pages(*list_scans(["https://library.test/m"]).scans)
    assert "private address" in page.reason
    assert {request.url.host for request in network.requests} == {"library.test"}


def test_another_host_is_reached_at_the_address_that_was_checked(network):
    network.addresses["other.test"] = ["93.184.216.34"]
    download("https://other.test/p#public", 9)
    (request,) = network.requests
    assert request.url.host == "93.184.216.34"
    assert request.headers["Host"] == request.extensions["sni_hostname"] == "other.test"


def test_real_manifests_parse(data, network):
    for file in (data / "formats" / "iiif").glob("*.json"):
        text = file.read_text().replace("{{ id.path }}", "https://library.test")
        network.answer = lambda request, text=text: (
            httpx.Response(200, text=text)
            if request.url.path == "/m"
            else httpx.Response(200, json=manifest3(image("p.jpg")))
        )
        found, document = list_manifest("https://library.test/m", "m"), json.loads(text)
        expected = document.get("items") or document.get("sequences", [{}])[0].get("canvases", [])
        assert (len(found.scans), bool(found.notes)) == (len(expected), not expected), file
