import pytest

from attrtool.errors import AttrtoolError
from attrtool.inputs.titles import TitlesRow, read_titles, write_titles
from tests.articles import servers, world

CLASSES = ["sea_gull", "shield", "jeep", "city"]
READ = {"sea_gull": ["Gull"], "shield": ["Shield", "Buckler"], "jeep": [], "city": ["Washington, D.C."]}


@pytest.fixture
def dump(tmp_path):
    (tmp_path / "dump.xml").write_text(servers.xml_dump(world.PAGES), encoding="utf-8")
    return tmp_path / "dump.xml"


@pytest.mark.parametrize(
    "text",
    [
        'Sea gull, Gull\nshield, Shield, Buckler\njeep, -\ncity, "Washington, D.C."\nother, Other\n',
        "\ufeffMy pages\r\n\r\nclass;title\r\n"
        "sea_gull;Gull;\r\nshield;Shield;Buckler\r\njeep;-\r\ncity;Washington, D.C.\r\n",
        "id\ttitle\tclass\n"
        "1\tGull\tsea_gull\n2\tShield\tshield\n3\tBuckler\tshield\n4\t-\tjeep\n5\tWashington, D.C.\tcity\n",
        "# mine\n"
        'sea_gull,Gull,# why, or not\nshield,Shield,Buckler\njeep,-\ncity,"https://example.org/wiki/Washington,_D.C."\n',
    ],
)
def test_titles_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "titles.csv").write_bytes(text.encode())
    assert read_titles(tmp_path / "titles.csv", CLASSES) == READ


def test_formulas_stay_text_and_read_back(tmp_path):
    given = {"=SUM(A1)": ["=A, b"], "a;b": [], "#1": ["One"]}
    rows = [TitlesRow(name, titles, "a note; with, marks") for name, titles in given.items()]
    write_titles(tmp_path / "titles.csv", [*rows, TitlesRow("open", None, "no article")])
    assert "\n=" not in (tmp_path / "titles.csv").read_text()
    assert read_titles(tmp_path / "titles.csv", [*given, "open"]) == given


@pytest.mark.parametrize(("text", "message"), [("Gull\nShield\n", "no title"), ("a,A\nb,B\n", "none of the classes")])
def test_a_file_that_cannot_apply_is_an_error(tmp_path, text, message):
    (tmp_path / "titles.csv").write_text(text)
    with pytest.raises(AttrtoolError, match=message):
        read_titles(tmp_path / "titles.csv", CLASSES)


def test_the_imagenet_titles_read_as_they_are(data):
    wnids = [line[:9] for line in (data / "imagenet" / "LOC_synset_mapping.txt").read_text().splitlines()]
    titles = read_titles(data / "imagenet" / "titles.csv", wnids)
    assert (len(titles), sum(map(bool, titles.values()))) == (1000, 976)
    assert titles["n04192698"] == ["Shield", "Buckler"]


def test_given_titles_override_and_a_bad_one_is_never_replaced_by_a_guess(fetch, dump, tmp_path):
    rows = (
        "otter,lathe,Deer#Antlers\nheron,Herron\ntrout,-\nleopard,Crane\nlathe,C#\ntench,Tench,Tinch\nsquirel,Mouse\n"
    )
    (tmp_path / "titles.csv").write_text(rows)
    names = ["otter", "heron", "trout", "leopard", "lathe", "tench", "squirrel"]
    got = fetch(names, dump, "--titles", tmp_path / "titles.csv", status=1)
    assert got.titles == {"otter": ["Lathe", "Deer"], "tench": ["Tench"], "squirrel": ["Squirrel"]}
    assert got.articles["otter"][1]["text"] == "Males grow antlers."
    assert (got.best["otter"].match, got.best["otter"].doubt) == ("given", "")
    for message in ("'Herron' is no article", "'Crane' is a disambiguation page", "'Tinch'", "nearest is 'squirrel'"):
        assert message in got.stderr


def test_a_review_is_edited_and_passed_back(fetch, dump, tmp_path):
    names, first, second = ["crane", "unicorn"], tmp_path / "review.csv", tmp_path / "review2.csv"
    chosen = fetch(names, dump, "--review", first, status=1).best["crane"].title
    (tmp_path / "articles.json").rename(tmp_path / "earlier.json")
    assert read_titles(first, names) == {"crane": [chosen]}
    assert "fits about as well" in first.read_text()
    first.write_text(first.read_text().replace("unicorn,,", "unicorn,Deer,").replace(f"crane,{chosen}", "crane,Heron"))
    got = fetch(names, tmp_path / "earlier.json", "--source", dump, "--titles", first, "--review", second)
    assert got.titles == read_titles(second, names) == {"crane": ["Heron"], "unicorn": ["Deer"]}
    assert "doubtful" not in got.stderr


def test_a_review_that_was_corrected_is_kept_and_only_gains_rows(fetch, dump, tmp_path):
    review = tmp_path / "review.csv"
    corrected = "class;title;checked by\ncrane;Crane (machine);me\nunicorn;-;me\n"
    review.write_text(corrected)
    fetch(["crane", "unicorn", "griffin"], dump, "--review", review, status=1)
    assert review.read_text().startswith(corrected + "griffin;")
    assert read_titles(review, ["crane", "unicorn", "griffin"]) == {"crane": ["Crane (machine)"], "unicorn": []}
    review.write_text("image,class\na.jpg,otter\n")
    assert "name another file" in fetch(["crane"], dump, "--review", review, status=1).stderr
    assert review.read_text() == "image,class\na.jpg,otter\n"
