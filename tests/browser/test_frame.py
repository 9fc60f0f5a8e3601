"""What a program cannot do."""

import asyncio
import select
import socket

import pytest

from playground.core.repro import Repro
from playground.formats.link import decode_link, encode_link
from playground.run import run

PAUSE = "await new Promise(resolve => setTimeout(resolve, 700));"
REQUESTS = """
const attempts = [
  () => fetch(url),
  () => { new Image().src = url; },
  () => { new Image().srcset = url; },
  () => { document.body.innerHTML = `<img src=${url}><video src=${url}></video>`; },
  () => { document.body.style.background = `url(${url})`; },
  () => new WebSocket(url.replace('http', 'ws')),
  () => new EventSource(url),
  () => { const request = new XMLHttpRequest(); request.open('GET', url); request.send(); },
  () => navigator.sendBeacon(url),
  () => new Worker(url),
  () => import(url),
  () => open(url),
  () => { top.location = url; },
  () => { parent.location = url; },
  () => document.head.append(Object.assign(document.createElement('script'), {src: url})),
  () => document.body.append(Object.assign(document.createElement('iframe'), {src: url})),
  () => document.head.append(
    Object.assign(document.createElement('link'), {rel: 'preconnect', href: url})),
  () => document.body.insertAdjacentHTML('beforeend', `<link rel=preconnect href=${url}>`),
  () => document.body.insertAdjacentHTML('beforeend', `<iframe src=${url}></iframe>`),
  () => {
    const form = Object.assign(document.createElement('form'), {action: url});
    document.body.appendChild(form).submit();
  },
  async () => {
    const urls = url.replace('http://', 'turn:').replace('/x', '?transport=tcp');
    const peer = new RTCPeerConnection({iceServers: [{urls, username: 'a', credential: 'b'}]});
    peer.createDataChannel('');
    await peer.setLocalDescription();
  },
];
for (const attempt of attempts) try { await attempt(); } catch (error) {}
"""


@pytest.fixture
def server():
    """Listens on the loopback address, and accepts nobody until it is asked."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def received(server):
    """The first bytes of each connection that was made."""
    requests = []
    while select.select([server], [], [], 0)[0]:
        with server.accept()[0] as connection:
            has_data = select.select([connection], [], [], 0.3)[0]
            requests.append(connection.recv(100) if has_data else b"")
    return requests


def address_of(server):
    return f"http://127.0.0.1:{server.getsockname()[1]}/x"


def attempt(host, server, code):
    source = f"const url = '{address_of(server)}';\n{code}\n{PAUSE}\nconst y = tf.scalar(1);"
    return host.run(run(Repro(source, "tfjs@4.22.0"), host))


def test_the_page_itself_does_reach_the_server(host, server):
    script = "url => fetch(url, {signal: AbortSignal.timeout(700)}).catch(() => {})"
    host.evaluate(script, address_of(server))
    assert any(request.startswith(b"GET /x") for request in received(server))


def test_no_request_leaves_the_frame(host, server):
    report = attempt(host, server, REQUESTS)
    assert report.verdict == "match", report.message
    assert received(server) == []


@pytest.mark.parametrize(
    "code",
    [
        "location.href = url;",
        "document.body.innerHTML = `<a id=out href=${url}>`; document.querySelector('a').click()",
        "document.head.innerHTML = `<meta http-equiv=refresh content='0;${url}'>`",
    ],
    ids=["location", "anchor", "refresh"],
)
def test_the_frame_cannot_navigate(host, server, code):
    report = attempt(host, server, code)
    # Chromium opens a connection on speculation, before the policy refuses the request.
    assert not any(received(server))
    assert report.verdict == "invalid"
    assert "leave its page" in report.message


def test_a_program_reads_neither_the_page_nor_its_storage(host):
    host.evaluate("() => { localStorage.setItem('draft', 'secret'); document.cookie = 'a=secret' }")
    source = """const looks = [() => top.document.title, () => parent.Playground,
          () => top.localStorage, () => localStorage.getItem('draft'),
          () => document.cookie, () => indexedDB.open('a')];
        for (const look of looks) try { console.log(look()) } catch (e) { console.log(e.name) }
        tf.scalar(1).print();"""
    report = host.run(run(Repro(source), host))
    refused = "SecurityError"
    assert report.console[:6] == (refused, refused, refused, "null", refused, refused)


def test_a_reply_that_the_program_forged_is_refused(host):
    source = """JSON.stringify = () => '{"steps": [{"results": 7}], "sources": []}';
        for (;;) { tf.scalar(1).neg(); break }"""
    report = host.run(run(Repro(source, "tfjs@4.22.0"), host))
    assert report.verdict == "engine-error"
    assert "makes no sense" in report.message


def test_a_links_program_is_not_sent_to_the_browser():
    linked = decode_link(encode_link(Repro("for (const n of [1]) tf.scalar(n).print();")))
    report = asyncio.run(run(linked, host=None))
    assert report.verdict == "invalid"
    assert [finding.kind for finding in report.findings] == ["needs-consent"]
    assert "--allow-code" in report.message
