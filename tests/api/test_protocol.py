"""Requests that offer an upgrade to HTTP/2, as Java's HttpClient and `curl --http2` send them."""

import json
import socket
from unittest.mock import Mock

import httpx
import pytest

from jmprior.api import protocol
from jmprior.operations.examples import EXAMPLES

OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"


def request(rows, headers=OFFER, chunked=False):
    """The last contrast is `rows` units, and the prior's SD is 0.02 per unit."""
    body = json.dumps({**EXAMPLES["hazard-ratios"], "contrasts": [{"by": by + 1} for by in range(rows)]}).encode()
    framing = b"Content-Length: %d" % len(body)
    if chunked:
        chunks = (body[:50], body[50:], b"")
        framing, body = b"Transfer-Encoding: chunked", b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in chunks)
    return b"POST /v1/hazard-ratios HTTP/1.1\r\nHost: x\r\n%s%s\r\n\r\n%s" % (headers, framing, body)


def last_log_sd(stream):
    assert stream.readline() == b"HTTP/1.1 200 OK\r\n"
    headers = dict(line.split(b": ", 1) for line in iter(stream.readline, b"\r\n"))
    return json.loads(stream.read(int(headers[b"content-length"])))["hazard_ratios"][-1]["log_sd"]


@pytest.fixture
def connection(service_url):
    with socket.create_connection(("127.0.0.1", httpx.URL(service_url).port), timeout=60) as opened:
        yield opened


@pytest.mark.parametrize("chunked", [False, True])
def test_bodies_of_any_size_arrive_on_a_connection_that_is_kept_alive(connection, chunked):
    with connection.makefile("rb") as stream:
        for rows, headers in [(1, b""), (2, OFFER), (30_000, OFFER), (3, OFFER + b"UPGRADE: other\r\n"), (4, b"")]:
            connection.sendall(request(rows, headers, chunked))
            assert last_log_sd(stream) == pytest.approx(0.02 * rows)


def test_pipelined_offers_are_answered_in_order(connection):
    connection.sendall(request(1) + request(2, chunked=True) + request(3, b"") + request(4))
    with connection.makefile("rb") as stream:
        assert [last_log_sd(stream) for _ in range(4)] == pytest.approx([0.02, 0.04, 0.06, 0.08])


@pytest.mark.parametrize("sent", [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"GET / HTTP/1.1\r\nno colon\r\n"])
def test_what_is_not_http_1_gets_400(connection, sent):
    connection.sendall(sent)
    assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_only_the_header_is_dropped_wherever_the_packets_are_split(monkeypatch):
    quoting = b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(OFFER), OFFER)
    sent = request(1) + quoting + request(2, chunked=True)
    without = OFFER.replace(b"Upgrade: h2c\r\n", b"")
    expected = request(1, without) + quoting + request(2, without, chunked=True)
    monkeypatch.setattr(protocol.Connection, "_start_cutoff", lambda _: None)
    for size in range(1, len(sent) + 1):
        passed = bytearray()
        monkeypatch.setattr(protocol, "AutoHTTPProtocol", Mock(return_value=Mock(data_received=passed.extend)))
        layer = protocol.Connection()
        for start in range(0, len(sent), size):
            layer.data_received(sent[start : start + size])
        assert passed == expected, size
