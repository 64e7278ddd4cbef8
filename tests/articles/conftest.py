import json
from types import SimpleNamespace

import pytest
import requests

from tests.articles import servers, world


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTRTOOL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def wiki(tmp_path_factory):
    """A real MediaWiki that holds world.PAGES."""
    if not servers.IS_INSTALLED:
        pytest.skip("MediaWiki is not installed (on Debian: mediawiki, php-cli and php-sqlite3)")
    with servers.mediawiki(tmp_path_factory.mktemp("wiki"), world.PAGES) as site:
        yield site


@pytest.fixture
def relay(wiki):
    """The same wiki behind a stub, which logs the requests."""
    session = requests.Session()
    session.trust_env = False

    def forward(request):
        reply = session.get(wiki.url, params=request.query, timeout=30)
        request.reply(reply.content, reply.status_code, {"Retry-After": reply.headers.get("Retry-After", "")})

    with servers.stub(forward) as server:
        yield server


@pytest.fixture
def fetch(cli, tmp_path):
    """Run fetch-articles on some lines of a class list. A source is required, so that no test can reach Wikipedia."""

    def run(lines, source, *options, status=0):
        output, listed = tmp_path / "articles.json", tmp_path / "classes.txt"
        listed.write_text("".join(f"{line}\n" for line in lines or []), encoding="utf-8")
        arguments = [] if lines is None else [listed]
        result = cli("fetch-articles", *arguments, "--source", source, *options, "-o", output, status=status)
        document = json.loads(output.read_text(encoding="utf-8")) if output.exists() else {"classes": []}
        articles = {entry["name"]: entry["articles"] for entry in document["classes"]}
        return SimpleNamespace(
            stderr=result.stderr,
            document=document,
            articles=articles,
            best={name: SimpleNamespace(**its[0]) for name, its in articles.items()},
            titles={name: [one["title"] for one in its] for name, its in articles.items()},
        )

    return run
