import pytest

from attrtool.errors import AttrtoolError
from attrtool.inputs.hierarchy import read_hierarchy
from attrtool.inputs.judgements import read_judgements
from attrtool.inputs.wordlists import read_ratings, read_words


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return tmp_path / "file.csv"

    return save


@pytest.mark.parametrize(
    "text",
    ["# mine\nRed\n\ncafe\u0301\nred\n", "red, café", "count,word\n3,red\n1,café\n", '["red", "café"]'],
)
def test_words(saved, text):
    assert read_words(saved(text)) == ["red", "café"]


def test_words_with_only_spaces_between_stay_together(saved):
    assert read_words(saved("Red  crest, blue\nlong tail")) == ["red crest", "blue", "long tail"]


def test_a_listed_word_may_be_a_heading(saved):
    assert read_words(saved("red\nword\nname\nblue")) == ["red", "word", "name", "blue"]


@pytest.mark.parametrize(
    "text",
    [
        "word,concreteness\nnull,1.5\nice cream,5\nunrated,\n",
        "null\t1\nNull\t2\nice cream\t5\n",
        "Word;Bigram;Conc.M;Dom_Pos\nnull;0;1,5;Noun\nice cream;1;5;Noun\n",
    ],
)
def test_ratings(saved, text):
    assert read_ratings(saved(text)) == {"null": 1.5, "ice cream": 5}


@pytest.mark.parametrize("text", ["a b\na c\na b\n", "a\tb\na\tc", "Tree\nchild,parent\na,\nb,a\nc,a\n"])
def test_hierarchy(saved, text):
    assert read_hierarchy(saved(text)) == [("a", "b"), ("a", "c")]


@pytest.mark.parametrize(
    "text",
    [
        "blue whale,fin,positive\nblue whale,also,junk\n",
        "blue whale\tfin\tpositive\tj1\nblue whale\talso\tjunk\tj2\n",
        "judge;word;class;what they said\nj1;Fin;blue whale;Positive\nj2;also;blue whale;JUNK\n",
        "category,word,label\nblue whale,fin,positive\nblue whale,also,junk\n",
    ],
)
def test_judgements(saved, text):
    assert read_judgements(saved(text)) == [("blue whale", "fin", "positive"), ("blue whale", "also", "junk")]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_ratings, "word,a,b\nred,1,2\n", "cannot tell"),
        (read_hierarchy, "a b\nanimal blue whale\n", "line 2: 3 cells"),
        (read_hierarchy, "a b\nc\n", "line 2: expected a parent and a child"),
        (read_judgements, "class,word,judgement\na,b,junk\na,c,maybe\n", "line 3.*'maybe'"),
        (read_judgements, "class,word,j1,j2\na,b,junk,positive\n", "a row of its own"),
    ],
)
def test_unclear_files_are_refused(saved, reader, text, message):
    with pytest.raises(AttrtoolError, match=message):
        reader(saved(text))


def test_published_files(data):
    ratings = read_ratings(data / "concreteness.csv")
    assert (len(ratings), ratings["null"], ratings["word"]) == (39_954, 1.79, 3.56)
    pairs = read_hierarchy(data / "imagenet/wordnet.is_a.txt")
    assert (len(pairs), pairs[0]) == (75_850, ("n02118333", "n02119789"))
