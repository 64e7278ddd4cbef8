import bz2
import gzip
import json
import lzma
import tracemalloc

import pytest

from attrtool import limits
from attrtool.articles import dump_files, wikitext
from attrtool.articles.dump import Dump
from tests.articles import servers, world

PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
TEXTS = world.ANIMALS | world.MACHINES | {"Café": "A café serves coffee."}
CRANE = "Crane may refer to:\nCrane (bird), a tall bird\nCrane (machine), a hoist"


def json_lines(texts):
    return "".join(json.dumps({"title": title, "text": text}) + "\n" for title, text in texts.items())


def cirrus(texts, **extra):
    documents = ({"namespace": 0, "title": title, "text": text, **extra} for title, text in texts.items())
    return "".join(f'{{"index": {{"_id": "1"}}}}\n{json.dumps(document)}\n' for document in documents)


SHAPES = {"jsonl": json_lines, "json": cirrus, "xml": servers.xml_dump}


@pytest.mark.parametrize("ending", PACKERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_and_compression_gives_the_same_pages(fetch, tmp_path, shape, ending):
    dump = tmp_path / f"dump.{shape}{ending}"
    dump.write_bytes(PACKERS[ending](SHAPES[shape](TEXTS | {"Crane": CRANE}).encode()))
    got = fetch(["otter", "heron", "crane", "café", "Panthera onca"], dump)
    assert list(got.titles.values()) == [["Otter"], ["Heron"], ["Crane (bird)"], ["Café"], ["Jaguar"]]
    assert got.best["otter"].text == TEXTS["Otter"]


@pytest.mark.parametrize("ending", PACKERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_truncated_dump_is_an_error_and_not_missing_articles(fetch, tmp_path, shape, ending):
    dump = tmp_path / f"dump.{shape}{ending}"
    dump.write_bytes(PACKERS[ending](SHAPES[shape](TEXTS).encode())[:-20])
    for _ in range(2):
        got = fetch(["otter", "unicorn"], dump, "--allow-missing", status=1)
        assert dump.name in got.stderr and "truncated" in got.stderr and not got.articles


def test_cirrus_shards_with_redirects_and_attribution(fetch, tmp_path):
    aliases = [{"namespace": 0, "title": "Orca"}, {"namespace": 4, "title": "Unicorn"}]
    facts = {"version": 42, "timestamp": "2025-01-02T03:04:05Z", "wiki": "enwiki"}
    shards = [
        cirrus({"Orca": "REDIRECT Killer whale"}, page_type="redirect") + cirrus({"Unicorn": "Talk"}, namespace=1),
        cirrus({"Killer whale": "The orca is a whale."}, redirect=aliases, **facts),
        cirrus({"Seal": "Meanings"}, template=["Template:Disambiguation"], outgoing_link=["Sea_dog"]),
        cirrus({"Sea dog": "A marine mammal, like the whale. Most people say seal."}),
    ]
    (tmp_path / "shards").mkdir()
    (tmp_path / "shards" / "_SUCCESS").touch()
    for number, shard in enumerate(shards):
        (tmp_path / "shards" / f"content-{number}.json.bz2").write_bytes(bz2.compress(shard.encode()))
    got = fetch(["orca", "seal", "unicorn"], tmp_path / "shards", "--allow-missing")
    assert got.titles == {"orca": ["Killer whale"], "seal": ["Sea dog"]}
    orca = got.best["orca"]
    assert (orca.match, orca.revision, orca.date) == ("redirect", 42, facts["timestamp"])
    assert orca.url == "https://en.wikipedia.org/wiki/Killer_whale" and "Creative Commons" in orca.licence


def test_cirrus_text_loses_its_references(fetch, tmp_path):
    source = "Otters dive.<ref>Kruuk 2006.</ref>\n==Einzelnachweise==\n<references/>\n*A book\n[[Kategorie:Tier]]"
    dump = cirrus({"Otter": "Otters dive. Kruuk 2006. A book"}, source_text=source, category=["Tier"])
    (tmp_path / "dump.json").write_text(dump + cirrus({"Heron": "Herons wade. ^ Kushlan 2005. ^ a b Voisin."}))
    got = fetch(["otter", "heron"], tmp_path / "dump.json")
    assert (got.best["otter"].text, got.best["heron"].text) == ("Otters dive.", "Herons wade.")


def test_georgian_titles_get_no_capital(fetch, tmp_path):
    (tmp_path / "dump.jsonl").write_text(json_lines({"წავი": "წავი ცხოველია."}))
    assert fetch(["წავი"], tmp_path / "dump.jsonl").titles == {"წავი": ["წავი"]}


def test_xml_of_another_version_and_language(fetch, tmp_path):
    header = (
        '<?xml version="1.0"?>\n<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.8/"><siteinfo>'
        '<base>https://de.wikipedia.org/wiki/Hauptseite</base><namespaces><namespace key="0"/>'
        '<namespace key="6">Datei</namespace><namespace key="14">Kategorie</namespace></namespaces></siteinfo>'
    )
    dump = tmp_path / "dewiki.xml"
    text = servers.xml_dump({"Bär": "[[Datei:B.jpg|mini|Bild]]Der '''Bär''' brummt.[[Kategorie:Tier]]"}, header)
    dump.write_text(text, encoding="utf-8-sig", newline="\r\n")
    best = fetch(["bär"], dump).best["bär"]
    assert (best.text, best.url) == ("Der Bär brummt.", "https://de.wikipedia.org/wiki/B%C3%A4r")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no article"),
        (b"otter\nheron\n", "line 1"),
        (b'{"name": "Otter"}\n', "no title and text"),
        (b'{"title": 3, "text": "x"}\n', "line 1"),
        (b"<html></html>", "not a dump"),
        (b'{"title": "a", "text": "b", "c": ' + b"[" * 9000 + b"]" * 9000 + b"}", "line 1"),
        (b'{"title": "' + b"a" * 10**6, "past the limit"),
        (b"<mediawiki><page>" + b"a" * 10**6, "past the limit"),
        (b"<mediawiki><page><title>Otter</title><text>&secret;</text></page></mediawiki>", "damaged"),
    ],
    ids=range(9),
)
def test_what_is_no_dump_is_named(fetch, tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "DUMP_RECORD_BYTES", 10**5)
    (tmp_path / "dump.gz").write_bytes(gzip.compress(content))
    stderr = fetch(["otter"], tmp_path / "dump.gz", status=1).stderr
    assert message in stderr and "dump.gz" in stderr


def test_a_dump_is_read_again_only_when_it_has_changed(fetch, tmp_path, monkeypatch):
    dump = tmp_path / "dump.jsonl"
    dump.write_text(json_lines(TEXTS))
    first = fetch(["otter", "crane"], dump)
    with monkeypatch.context() as patch:
        patch.delattr(dump_files, "glimpses")
        assert fetch(["otter", "crane"], dump).articles == first.articles
    dump.write_text(json_lines({"Otter": "Otters dive."}))
    assert fetch(["otter"], dump).best["otter"].text == "Otters dive."


@pytest.mark.parametrize("shape", SHAPES)
def test_memory_does_not_grow_with_the_dump(tmp_path, shape):
    dump = tmp_path / "dump"
    dump.write_text(SHAPES[shape]({f"Otter {n}": "An otter swims. " * 100 for n in range(12_000)}))
    tracemalloc.start()
    Dump("dump", [dump]).scan(["Otter"], ["otter"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < dump.stat().st_size / 8


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("It is {{convert|1|to|2|m|ft|abbr=on}} long and {{cvt|3|kg}}.", "It is 1 to 2 m long and 3 kg."),
        ('Red.<ref name="a/b">{{cite|x}}</ref><ref name=c /> Blue.{{efn|note}}<ref>y</ref>', "Red. Blue."),
        ("[[Image:a.png|thumb|A [[cat]]]]<gallery>\nb.png|B\n</gallery>Cats[[de:Katze]]", "Cats"),
        (
            "[[Bild:Bär.JPG|mini|Ein [[Bär]]]]Er brummt, wie in [[Alien: Romulus|einem Film]].",
            "Er brummt, wie in einem Film.",
        ),
        ("Before\n{| class=x\n|+ Caption\n| cell\n|}\nAfter", "Before\n\nAfter"),
        (
            "The '''cat''' ({{IPA|kat}}; {{lang|la|''Felis''}}) [[purr]]s&nbsp;[http://a.b loudly].",
            "The cat (Felis) purrs loudly.",
        ),
        ("A ''broken {{nowrap|style}} ({{audio|x}})\n==Diet==\n* [[Mouse|mice]]", "A broken style\n== Diet ==\nmice"),
    ],
)
def test_wikitext_becomes_prose(markup, text):
    assert wikitext.plain(markup) == text


def test_only_real_marks_make_a_disambiguation_page():
    assert all(
        map(wikitext.is_disambiguation, ["{{Disambiguation|geo}}", "{{dab}}", "{{Species Latin name disambiguation}}"])
    )
    assert not any(
        map(
            wikitext.is_disambiguation,
            ["{{disambiguation needed}}", "{{about|x|y (disambiguation)}}", "<!-- {{dab}} -->"],
        )
    )


def test_an_article_that_starts_by_listing_meanings_is_still_an_article(fetch, tmp_path):
    text = "Scale may refer to: a plate on the skin. Fish have them. So do snakes. They protect the body. They shine."
    (tmp_path / "dump.jsonl").write_text(json_lines({"Scale": text}))
    assert fetch(["scale"], tmp_path / "dump.jsonl").best["scale"].text == text
