import pytest

from attrtool import names
from attrtool.errors import AttrtoolError


@pytest.mark.parametrize(
    "spellings",
    [
        ["grizzly+bear", "Grizzly bear", "grizzly_bear", " grizzly\u00a0 bear\u200b"],
        ["001.Black_footed_Albatross", "Black-footed albatross", "Black\u2011footed albatross"],
        ["caf\u00e9", "CAFE\u0301"],
        ["Brandt's cormorant", "Brandt\u2019s cormorant"],
    ],
)
def test_spellings_share_a_key(spellings):
    assert len(set(map(names.key, spellings))) == 1


def test_different_names_keep_different_keys():
    different = ["C", "C++", "1.5 litre", "2.5 litre", "737-200", "737-300", "cafe", "café", "+", "_"]
    assert len(set(map(names.key, different))) == len(different)


def test_readable():
    assert names.readable("001.Black-footed_Albatross") == "Black-footed Albatross"


def test_an_exact_spelling_wins():
    assert names.positions(["crane", "Crane", "Blue_whale", "cat"], ["Crane", "crane", "blue whale"]) == [1, 0, 2, -1]


@pytest.mark.parametrize(
    ("wanted", "among", "message"),
    [
        (["CRANE"], ["Crane", "crane"], "could mean 'Crane', 'crane'"),
        (["Crane", "CRANE"], ["crane"], "both match 'crane'"),
        (["zebar"], ["horse", "zebra"], "unseen.txt: unknown name 'zebar'; the nearest is 'zebra'"),
    ],
)
def test_unclear_names_are_refused(wanted, among, message):
    with pytest.raises(AttrtoolError, match=message):
        names.require(wanted, among, "unseen.txt")


def test_a_long_list_is_cut():
    assert names.listed("abcd", most=2) == "'a', 'b' and 2 more"
