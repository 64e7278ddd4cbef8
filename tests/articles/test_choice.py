"""The choice of page. Each test runs on a real MediaWiki's API and on that wiki's own XML dump."""

import pytest

from benchmarks.articles import resolution
from tests.articles import world

ANIMALS = ["otter", "heron", "leopard", "trout", "squirrel"]
MACHINES = ["bulldozer", "forklift", "tractor", "photocopier", "lathe"]


@pytest.fixture(params=["url", "dump"])
def source(request, wiki):
    return getattr(wiki, request.param)


def test_a_list_of_animals_gets_the_animals(fetch, source):
    got = fetch([*ANIMALS, "crane", "jaguar", "mouse", "bass", "seal", "caterpillar"], source)
    assert sorted(title for titles in got.titles.values() for title in titles) == sorted(world.ANIMALS)
    assert not any(got.best[name].doubt for name in [*ANIMALS, "crane", "jaguar", "mouse", "bass"])
    assert (got.best["crane"].match, got.best["jaguar"].match) == ("sense", "title")


def test_a_list_of_machines_gets_the_machines(fetch, source):
    got = fetch([*MACHINES, "crane", "jaguar", "mouse", "seal", "caterpillar"], source)
    assert sorted(title for titles in got.titles.values() for title in titles) == sorted(world.MACHINES)
    assert "'Mouse'" in got.best["mouse"].doubt
    assert "Crane (bird)" in got.best["crane"].rivals


def test_a_list_of_only_ambiguous_animals_gets_the_animals(fetch, source):
    got = fetch(["crane", "jaguar", "mouse", "bass"], source)
    assert list(got.titles.values()) == [["Crane (bird)"], ["Jaguar"], ["Mouse"], ["Bass (fish)"]]


def test_the_order_of_the_list_changes_nothing(fetch, source):
    names = [*MACHINES[:2], *ANIMALS[:2], "crane", "mouse", "seal"]
    assert fetch(names, source).articles == fetch(names[::-1], source).articles


def test_a_gloss_outweighs_the_other_classes(fetch, source):
    rows = ["class,gloss", "crane,lifts and moves heavy objects", "mouse,a hand-operated electronic device"]
    got = fetch([*rows, *(f"{name}," for name in ANIMALS)], source)
    assert (got.titles["crane"], got.titles["mouse"]) == (["Crane (machine)"], ["Computer mouse"])


def test_other_terms_and_qualifiers_outweigh_the_other_classes(fetch, source):
    got = fetch([*MACHINES, "n00000001 jaguar, Panthera onca", "n00000002 crane, wading bird", "bass (fishes)"], source)
    assert got.titles["n00000001"] == ["Jaguar"]
    assert got.titles["n00000002"] == ["Crane (bird)"]
    assert got.titles["bass (fishes)"] == ["Bass (fish)"]


def test_the_longer_term_says_which_sense_is_meant(fetch, source):
    assert fetch(["n00000001 mouse, computer mouse"], source).titles == {"n00000001": ["Computer mouse"]}


def test_a_sense_with_no_evidence_is_doubtful(fetch, source):
    got = fetch(["crane"], source)
    assert "fits about as well" in got.best["crane"].doubt
    assert "crane: " in got.stderr and "1 doubtful" in got.stderr


def test_every_term_is_tried_and_each_page_comes_once(fetch, source):
    synsets = ["n00000001 shield, buckler", "n00000002 killer whale, orca, grampus", "n00000003 electric ray, torpedo"]
    assert list(fetch(synsets, source).titles.values()) == [["Shield", "Buckler"], ["Killer whale"], ["Electric ray"]]
    stray = fetch(synsets, source, "--recipe", "paper").articles["n00000003"][1]
    assert stray["title"] == "Torpedo" and stray["doubt"]


def test_names_are_cleaned_and_respelled(fetch, source):
    wanted = {
        "001.Black_footed_Albatross": "Black-footed albatross",
        "Black-footed Albatross": "Black-footed albatross",
        "009.Brewer_Blackbird": "Brewer's blackbird",
        "killer+whale": "Killer whale",
        "german shepherd": "German Shepherd",
        "cafe\N{COMBINING ACUTE ACCENT}": "Café",
        "Leopards": "Leopard",
        "AT&T": "AT&T",
    }
    got = fetch(wanted, source)
    assert {name: best.title for name, best in got.best.items()} == wanted
    assert {best.match for best in got.best.values()} == {"title", "variant"}
    assert "also chosen for" in got.best["Black-footed Albatross"].doubt


def test_redirects_are_followed_to_pages_and_sections(fetch, source):
    got = fetch(["grampus", "fawn", "hind"], source).best
    assert (got["grampus"].title, got["grampus"].match) == ("Killer whale", "redirect")
    assert (got["fawn"].title, got["fawn"].section, got["fawn"].match) == ("Deer", "Young", "section")
    assert got["fawn"].text.split() == [
        "A",
        "fawn",
        "has",
        "white",
        "spots.",
        "===",
        "Growth",
        "===",
        "The",
        "spots",
        "fade.",
    ]
    assert got["fawn"].url.endswith("Deer#Young")
    assert "no section 'Females'" in got["hind"].doubt
    assert got["hind"].text.endswith("Males grow antlers.")


def test_what_is_no_article_is_missing_and_the_rest_is_kept(fetch, source):
    absent = ["ping", "C#", "Help:Otter", "otter help", "../x", "$(id)", "<script>", "n01443537", "unicorn"]
    got = fetch(["otter", *absent], source, status=1)
    assert got.titles == {"otter": ["Otter"]}
    assert got.document["missing"] == absent
    assert "--allow-missing" in got.stderr


def test_a_search_finds_other_names_but_not_passing_mentions(fetch, source):
    got = fetch(["Tinca tinca", "gravel"], source, "--allow-missing")
    assert got.titles == {"Tinca tinca": ["Tench"]}
    assert (got.best["Tinca tinca"].match, got.best["Tinca tinca"].doubt) == ("search", "found only by a search")


def test_an_article_is_clean_and_attributed(fetch, source, wiki):
    best = fetch(["beaver"], source).best["beaver"]
    assert best.text == "The beaver is a large rodent that weighs 20 kg."
    assert best.url.startswith(wiki.url.removesuffix("api.php")) and best.url.endswith("Beaver")
    assert best.revision > 0 and best.date == "2024-05-06T07:08:09Z"
    assert best.licence == ("Test licence" if source == wiki.url else "")


def test_the_api_and_the_dump_agree_on_every_name(fetch, wiki):
    names = sorted({title.lower().partition(" (")[0] for title in world.PAGES if ":" not in title})

    def chosen(source):
        found = fetch([*names, "doctor fish"], source, "--allow-missing").articles
        keys = ("title", "section", "revision", "match")
        return {name: [[one["text"].split(), *map(one.get, keys)] for one in its] for name, its in found.items()}

    by_api = chosen(wiki.url)
    assert len(by_api) > 35
    assert by_api == chosen(wiki.dump)


def test_imagenet_synsets_find_their_pages_and_wrong_choices_are_marked(data, tmp_path):
    result = resolution(data, "imagenet", tmp_path)
    marked = result["best pages"]
    assert result["attrtool"]["right"] > result["exact title, any term"]["right"] + 50
    assert marked["wrong, doubtful"] >= 0.9 * result["attrtool"]["wrong"]
    assert marked["right, sure"] >= 0.7 * result["attrtool"]["right"]
