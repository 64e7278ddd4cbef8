import pytest

from attrtool.text.phrases import MOST_PHRASES, looks_of

PADDING = " ".join(f"It was counted in winter by survey {number}." for number in range(40))


def texts(description, name="Grey_Heron"):
    return [phrase.text for phrase in looks_of(description, name)]


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("It has a red crest.", ["red crest"]),
        ("Leaves show concentric brown rings.", ["concentric brown rings"]),
        ("It has a black throat and bib.", ["black throat", "black bib"]),
        ("The wings and tail are black.", ["black wings", "black tail"]),
        ("the back is olive-green , and it is yellow below .", ["olive-green back", "yellow below"]),
        ("It is dark brown on the head.", ["dark brown head"]),
        ("Its body is spiky and blue. Its red skin is spotted.", ["spiky and blue body", "red skin", "spotted skin"]),
        ("A network of fine cracks.", ["network of fine cracks"]),
        ("Whiskers.\nHooked beak.\nWing bars.", ["whiskers", "hooked beak", "wing bars"]),
    ],
)
def test_the_ways_of_describing(description, expected):
    assert texts(description) == expected


@pytest.mark.parametrize(
    "description",
    [
        "It has blue wings, with no long tails and no orange spots.",
        "It has blue wings but lacks a red crest, black mask or white bib.",
        "It has no red crest and has blue wings.",
        "It has blue wings; the red spots are absent.",
        "Unlike the egret with its white neck, it has blue wings.",
        "It is distinguished from the black stork by its blue wings.",
        "It has blue wings. The eggs are white with brown spots.",
        "It has blue wings. Brown-headed cowbirds follow it.",
        "The grey heron has blue wings, as has the purple heron.",
        "It has blue wings, as has a ringed kingfisher M. torquata.",
    ],
)
def test_what_is_denied_or_said_of_others_is_left_out(description):
    assert texts(description) == ["blue wings"]


def test_a_note_does_not_give_causes_as_looks():
    note = "It is favored by excess nitrogen and humid conditions. It is known by its hairy stems, and by white spots."
    assert texts(note) == ["hairy stems", "white spots"]


def test_an_article_gives_only_its_looks():
    article = f"It breeds in northern forests and takes small insects. {PADDING} It has a red crest."
    assert texts(article) == ["red crest"]


def test_a_phrase_keeps_its_sentence_verbatim():
    (phrase,) = looks_of("It was seen by P. Major.It has a (very) Red  crest! It flies.", "x")
    assert (phrase.text, phrase.sentence) == ("red crest", "It has a (very) Red  crest!")


def test_other_languages_give_clauses():
    assert texts("Die Blüten sind leuchtend gelb, die Mitte ist braun. Sie hat keine Dornen.") == [
        "die blüten sind leuchtend gelb",
        "die mitte ist braun",
    ]
    assert texts("向日葵花瓣金黄色，中心深褐色。没有刺。", "向日葵") == ["花瓣金黄色", "中心深褐色"]  # noqa: RUF001


def test_striking_out_a_phrase_lets_no_other_in():
    parts = "head neck back tail bill crest wing leg foot eye".split()
    lines = [
        f"It has a {colour} {part} as the survey of that year found."
        for colour in ("red", "blue", "gray")
        for part in parts
    ]
    before = texts(" ".join(lines))
    after = texts(" ".join(lines).replace("red head as", "red wing, as"))
    assert len(before) < min(len(lines), MOST_PHRASES)
    assert set(after) == set(before) - {"red head"}


@pytest.mark.parametrize("description", ["", " \n", "42", "...", "red " * 3000])
def test_odd_text_is_no_error(description):
    assert len(texts(description, "")) <= 1
