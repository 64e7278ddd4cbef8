"""Rate limits and recovery, against a stub that misbehaves."""

import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from attrtool import limits
from attrtool.articles import client
from attrtool.articles.addresses import api_url
from attrtool.articles.rate_limits import RateLimits, seconds_to_wait
from attrtool.errors import AttrtoolError
from tests.articles import servers

WIKIPEDIA = "https://en.wikipedia.org/w/api.php"


def drip(request):
    request.reply(b"{", headers={"Content-Length": 10**6})
    for _ in range(100):
        request.wfile.write(b" " * 1024)
        time.sleep(0.05)


FAULTS = {
    "HTTP 429": lambda request: request.reply(b"<html>Slow down</html>", 429),
    "HTTP 503": lambda request: request.reply(b"<html>Down</html>", 503),
    "busy (maxlag)": lambda request: request.reply({"error": {"code": "maxlag"}}),
    "connection failed": lambda request: None,
    "was cut": lambda request: request.reply(b'{"query"', headers={"Content-Length": 500}),
    "broken": lambda request: request.reply(b'{"query": {"pa'),
    "attempts": lambda request: time.sleep(2),
    "no reply within": drip,
}


@pytest.fixture
def server():
    with servers.stub(servers.plain_wiki({"Otter": "Otters swim."})) as running:
        yield running


@pytest.fixture
def pauses(monkeypatch):
    """The client's pauses, which take no real time."""
    taken = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(taken), sleep=taken.append)
    monkeypatch.setattr(client, "time", clock)
    return taken


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_error(fetch, server, pauses, fault):
    server.script.append(FAULTS[fault])
    whole = fetch(["otter"], server.url, "--timeout", 0.4)
    assert whole.best["otter"].text == "Otters swim."
    server.usual = FAULTS[fault]
    server.seen.clear()
    got = fetch(["otter"], server.url, "--timeout", 0.4, "--retries", 1, "--refresh", "--allow-missing", status=1)
    assert fault in got.stderr.splitlines()[-1] and len(server.seen) == 2
    assert got.document == whole.document


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((b"<html>No</html>", 403), "access refused"),
        ((b"<html>Lost</html>", 404), "api.php"),
        ((b"<html>Welcome</html>",), "api.php"),
        (({"hello": 1},), "api.php"),
        (({"error": {"code": "readapidenied", "info": "Log in"}},), "readapidenied: Log in"),
        ((b"", 429, {"Retry-After": 86400}), "pause of 86,400 s"),
        ((b"{" + b" " * 5000,), "past the limit"),
    ],
)
def test_a_refusal_is_not_retried(fetch, server, monkeypatch, reply, message):
    monkeypatch.setattr(limits, "DUMP_RECORD_BYTES", 4000)
    server.usual = lambda request: request.reply(*reply)
    assert message in fetch(["otter"], server.url, status=1).stderr
    assert len(server.seen) == 1


def test_pauses_double_and_obey_retry_after(server, pauses):
    server.script += [FAULTS["HTTP 503"]] * 2 + [
        lambda request: request.reply(b"<html/>", 429, {"Retry-After": 17}),
        lambda request: request.reply({"error": {"code": "maxlag"}}, 200, {"Retry-After": 30}),
    ]
    client.Client(server.url, RateLimits()).query(titles="Otter")
    assert pauses == pytest.approx([0, 1, 2, 17, 30], abs=0.5)


def test_retry_after_may_be_a_date():
    assert seconds_to_wait(formatdate(time.time() + 60, usegmt=True)) == pytest.approx(60, abs=5)
    assert [seconds_to_wait(text) for text in ("", "soon", "-3", formatdate(0, usegmt=True))] == [0, 0, 0, 0]


def test_the_rate_spaces_the_requests(fetch, server, pauses):
    fetch(["otter"], server.url, "--rate", 6)
    assert pauses[1:] == pytest.approx([10] * (len(server.seen) - 1), abs=1)


def test_wikimedia_gets_200_requests_a_minute_and_a_rest_after_a_slow_reply():
    assert RateLimits().rest(WIKIPEDIA, took=0.1) == pytest.approx(0.2)
    assert RateLimits().rest(WIKIPEDIA, took=1.2) == 5
    assert RateLimits().rest("http://127.0.0.1:8000/api.php", took=1.2) == 0


def test_wikimedia_needs_the_operators_contact():
    for contact in ("", "me"):
        with pytest.raises(AttrtoolError, match="--contact"):
            RateLimits(contact).user_agent(WIKIPEDIA)
    assert RateLimits("me@example.org").user_agent(WIKIPEDIA).endswith("(me@example.org)")
    assert RateLimits().user_agent("https://wiki.example.org/api.php").startswith("attrtool/")


def test_addresses():
    assert api_url("wikipedia") == api_url("http://en.wikipedia.org/wiki/Otter") == WIKIPEDIA
    assert api_url("wikipedia", "de") == "https://de.wikipedia.org/w/api.php"
    for given in ("/w", "/w/", "/w/api.php", "/w/index.php/Main_Page"):
        assert api_url(f"https://example.org{given}") == "https://example.org/w/api.php"
    with pytest.raises(AttrtoolError, match="names no Wikipedia"):
        api_url("wikipedia", "example.org/")


def test_an_address_with_a_password_is_refused(fetch, server):
    got = fetch(["otter"], server.url.replace("//", "//me:secret@"), status=2)
    assert "secret" not in got.stderr and not server.seen


def test_an_unwritable_cache_names_the_way_out(fetch, server, cache):
    cache.write_text("a file where the folder should be")
    assert "ATTRTOOL_CACHE" in fetch(["otter"], server.url, status=1).stderr
