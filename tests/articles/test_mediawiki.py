"""The API's oddities, the cache, and the cost in requests."""

import itertools
import signal
import subprocess
import sys

import pytest

from attrtool.articles.mediawiki import MediaWiki
from attrtool.articles.pages import Target
from attrtool.articles.rate_limits import RateLimits
from tests.articles import servers, world


def texts_asked(seen):
    return [request.query["titles"] for request in seen if "revisions" in request.query.get("prop", "")]


def test_titles_go_fifty_a_request_and_are_matched_by_name(relay):
    titles = ["orca", "Grampus", "Ping", "Fawn", "Crane", "Bass", "Help:Otter", *(f"No {n}" for n in range(60))]
    assert MediaWiki(relay.url, RateLimits()).look_up(titles) == {
        "orca": Target("Killer whale", redirected=True),
        "Grampus": Target("Killer whale", redirected=True),
        "Fawn": Target("Deer", "Young", redirected=True),
        "Crane": Target("Crane", disambiguation=True),
        "Bass": Target("Bass", disambiguation=True),
    }
    assert [len(request.query["titles"].split("|")) for request in relay.seen] == [50, 17]


def test_a_loop_alone_gives_no_page(wiki):
    assert MediaWiki(wiki.url, RateLimits()).look_up(["Ping"]) == {}


def test_long_titles_are_spread_over_requests(relay):
    assert MediaWiki(relay.url, RateLimits()).look_up([f"{'語' * 80}{n}" for n in range(50)]) == {}
    assert len(relay.seen) > 5


def test_continuations_are_merged(relay):
    links = MediaWiki(relay.url, RateLimits()).links(["Zorb", "Bass"])
    assert {title: sorted(found) for title, found in links.items()} == {
        title: sorted(world.MENUS[title]) for title in ("Zorb", "Bass")
    }
    assert len(relay.seen) == 2


def test_properties_of_the_first_part_of_a_reply_are_kept():
    page = {"pageid": 7, "ns": 0, "title": "Otter"}
    first = {"continue": {"excontinue": "1"}, "query": {"pages": [page | {"revisions": [{"revid": 3}]}]}}
    replies = [{"query": {}}, first, {"query": {"pages": [page | {"extract": "Otters swim."}]}}]
    with servers.stub(lambda request: request.reply(replies.pop(0))) as server:
        read = MediaWiki(server.url, RateLimits()).read("Otter")
    assert (read.text, read.revision) == ("Otters swim.", 3)


def test_the_order_of_search_hits_does_not_matter(fetch, relay):
    wiki = MediaWiki(relay.url, RateLimits())
    hits = wiki.search(["fish", "unicorn"])
    assert hits["unicorn"] == [] and {"Tench", "Trout"} <= set(hits["fish"])
    expected, forward = fetch(["fish"], relay.url).titles, relay.usual
    backwards = {"query": {"search": [{"title": title} for title in reversed(hits["fish"])]}}
    relay.usual = lambda request: request.reply(backwards) if "srsearch" in request.query else forward(request)
    assert fetch(["fish"], relay.url, "--refresh").titles == expected


def test_requests_are_well_formed(fetch, relay):
    names = ["cafe\N{COMBINING ACUTE ACCENT}", "otter|heron", "crane", 'insource:/x/ OR "y"', "C#"]
    got = fetch(names, relay.url, "--allow-missing", "--contact", "zoë@example.org\r\nX-Other: 1")
    assert "otter|heron" not in got.titles or got.best["otter|heron"].doubt
    assert texts_asked(relay.seen) == ["Café", got.best["crane"].title]
    for request in relay.seen:
        assert request.query["maxlag"] == "5"
        assert all(request.query.get(flag, "1") == "1" for flag in ("redirects", "explaintext", "exintro"))
        assert not set(request.query.get("srsearch", "")) & set(':/"OR')
        assert "zo%C3%AB@example.org" in request.headers["User-Agent"] and "X-Other" not in request.headers
    assert "example.org" not in str(got.document)


def test_a_lagging_wiki_is_an_error_and_not_a_missing_article(fetch, wiki):
    got = fetch(["otter"], wiki.url, "--maxlag", -2, "--retries", 0, "--allow-missing", status=1)
    assert "busy (maxlag)" in got.stderr and not got.articles


def test_a_wiki_without_text_extracts_is_named(fetch, wiki):
    (wiki.folder / "no-extracts").touch()
    try:
        assert "TextExtracts" in fetch(["otter"], wiki.url, status=1).stderr
    finally:
        (wiki.folder / "no-extracts").unlink()


def test_a_finished_run_repeats_from_its_stored_text_until_refreshed(fetch):
    texts = {"Otter": "Otters swim."}
    with servers.stub(servers.plain_wiki(texts)) as server:

        def run(*options):
            server.seen.clear()
            return fetch(["otter", "unicorn"], server.url, "--allow-missing", *options).best["otter"].text

        assert run() == "Otters swim."
        texts["Otter"] = "Otters dive."
        assert run() == "Otters swim." and not server.seen
        for text in ("Otters dive.", "Otters play."):
            texts["Otter"] = text
            assert run("--refresh", "--skip-current") == text
        assert run() == "Otters play." and not server.seen


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 75)])
def test_a_killed_run_fetches_only_the_rest(fetch, relay, tmp_path, cache, sent, status):
    names = ["otter", "heron", "leopard", "trout", "squirrel", "crane", "mouse", "fawn"]
    (tmp_path / "list.txt").write_text("\n".join(names))
    forward = relay.usual

    def forward_or_kill(request):
        if len(texts_asked(relay.seen)) < 5:
            return forward(request)
        process.send_signal(sent)
        return process.wait()

    relay.usual = forward_or_kill
    arguments = ["fetch-articles", "list.txt", "--source", relay.url, "-o", "killed.json"]
    process = subprocess.Popen([sys.executable, "-m", "attrtool", *arguments], cwd=tmp_path)
    assert process.wait() == status and not (tmp_path / "killed.json").exists()
    with next(cache.rglob("*.log")).open("ab") as log:
        log.write(b'["page","Squirrel"]\t{"title":"Squ')
    relay.usual, before = forward, texts_asked(relay.seen)[:4]
    relay.seen.clear()
    resumed, after = fetch(names, relay.url), texts_asked(relay.seen)
    relay.seen.clear()
    assert resumed.articles == fetch(names, relay.url, "--refresh").articles
    assert before + after == texts_asked(relay.seen)


def test_a_thousand_plain_names_cost_at_most_1100_requests(fetch):
    syllables = ["ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ru"]
    words = ["".join(parts) for parts in itertools.product(syllables, repeat=3)]
    texts = {f"{word.title()} finch": f"The {word} finch eats {words[n * n % 1000]}." for n, word in enumerate(words)}
    with servers.stub(servers.plain_wiki(texts)) as server:
        got = fetch([title.title().replace(" ", "_") for title in texts], server.url)
    assert [best.title for best in got.best.values()] == list(texts)
    assert len(server.seen) <= 1100
