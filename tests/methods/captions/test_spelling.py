import pytest

from attrtool.methods.captions.spelling import spoken_names, unpunctuated


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("black-footed albatross", "black footed albatross"),
        ("bird: a small, round (and red) cap.", "bird a small round and red cap"),
        ("baird\u2019s sparrow", "baird's sparrow"),
        ("x-ray of a 1.5 cm 737-800", "x-ray of a 1.5 cm 737-800"),
        ("गुलाबी फूल।", "गुलाबी फूल"),
        ("???", "???"),
    ],
)
def test_punctuation_becomes_spaces(text, read):
    assert unpunctuated(text) == read


@pytest.mark.parametrize(
    ("name", "description", "spoken"),
    [
        ("Baird Sparrow", "Baird\u2019s sparrow is small.", "baird's sparrow"),
        ("Forsters Tern", "The Forster's tern is white.", "forster's tern"),
        ("denseresidential", "A dense residential area.", "dense residential"),
        ("wasp", "It was p. 3 that showed the wasp.", "wasp"),
        ("AnnualCrop", "", "annual crop"),
        ("McCown longspur", "", "mccown longspur"),
        ("MacGillivray warbler", "", "macgillivray warbler"),
        ("sp. (4", "Like sp. 4.", "sp. (4"),
    ],
)
def test_a_name_is_spelt_as_prose(name, description, spoken):
    assert spoken_names([name], [description]) == [spoken]


@pytest.mark.parametrize(
    ("names", "spoken"),
    [
        (["1 rose", "2 iris", "tulip"], ["rose", "iris", "tulip"]),
        (["n02085620-chihuahua", "n02088364-beagle"], ["chihuahua", "beagle"]),
        (["2 door", "4 door"], None),
        (["737 max", "747 cargo"], None),
        (["3 toed sloth", "koala", "wombat"], None),
    ],
)
def test_numbers_that_only_count_are_dropped(names, spoken):
    assert spoken_names(names, [""] * len(names)) == (spoken or names)
