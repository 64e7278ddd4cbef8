import pytest

from attrtool.errors import AttrtoolError
from attrtool.inputs.classes import ListedClass, read_classes, read_names
from tests.inputs.builders import xlsx


@pytest.fixture
def listed(tmp_path):
    def read(text, name="classes.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_classes(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "zebra\nblue whale",
        "     1\tzebra\n     2\tblue whale\n",
        "1 zebra\r\n2 blue whale\r\n",
        "1. zebra\n2. blue whale\n",
        "0,zebra\n1,blue whale\n",
        "- zebra\n- blue whale\n",
        "# animals\nzebra\n\nblue whale\n",
        "zebra,\nblue whale,\n",
        '"zebra"\n"blue whale"\n',
        "Class\nzebra\nblue whale\n",
        "Our animals\n\nclass\nzebra\nblue whale\n",
        "id,animal\n1,zebra\n2,blue whale\n",
        "label;species\n0;zebra\n1;blue whale\n",
        "Our animals\ncount,class_name\n7,zebra\n9,blue whale\n",
        "class,order,species\nMammalia,A,zebra\nMammalia,B,blue whale\n",
        '["zebra", "blue whale"]',
        '{"classes": [{"name": "zebra", "articles": []}, {"name": "blue whale"}]}',
        '{"10": "blue whale", "9": "zebra"}',
        '{"blue whale": 1, "zebra": 0}',
    ],
)
def test_layouts_of_a_list(listed, text):
    assert listed(text) == [ListedClass("zebra", ["zebra"]), ListedClass("blue whale", ["blue whale"])]


@pytest.mark.parametrize(
    "text",
    [
        "n01440764 tench, Tinca tinca\nn01443537 goldfish\n",
        "n01440764\ttench, Tinca tinca\nn01443537\tgoldfish\n",
        "n01440764,tench, Tinca tinca\nn01443537,goldfish\n",
        'name,wnid\n"tench, Tinca tinca",n01440764\ngoldfish,n01443537\n',
        '{"n01440764": "tench, Tinca tinca", "n01443537": "goldfish"}',
        '{"0": ["n01440764", "tench", "Tinca_tinca"], "1": ["n01443537", "goldfish"]}',
    ],
)
def test_synsets_have_terms(listed, text):
    assert listed(text) == [ListedClass("n01440764", ["tench", "Tinca tinca"]), ListedClass("n01443537", ["goldfish"])]


@pytest.mark.parametrize(
    "text",
    [
        'class,gloss\ncrane,"a tall bird, wading"\nbat,\n',
        "class,definition\ncrane,a tall bird, wading\nbat\n",
        "crane\ta tall bird, wading\nbat\n",
        '[{"name": "crane", "gloss": "a tall bird, wading"}, "bat"]',
        '{"crane": "a tall bird,\u00a0wading", "bat": null}',
    ],
)
def test_a_gloss_is_kept(listed, text):
    assert listed(text) == [ListedClass("crane", ["crane"], "a tall bird, wading"), ListedClass("bat", ["bat"])]


@pytest.mark.parametrize(
    "names",
    [
        ["7 Up", "cola"],
        ["747", "737-200"],
        ["bottle", "label", "cap"],
        ["label", "bottle", "cap"],
        ["goldfish", "tench, Tinca tinca"],
        ["001.Black_footed_Albatross", "002.Laysan_Albatross"],
        ["<script>", "=SUM(A1)", "$(id)", "../x", "#1"],
        ["Crane", "crane"],
    ],
)
def test_odd_names_stay_whole(listed, names):
    assert [entry.name for entry in listed("\n".join(names))] == names


@pytest.mark.parametrize("first", ["label", "name", "class"])
@pytest.mark.parametrize("file", ["unseen.txt", "unseen.csv"])
def test_the_other_inputs_tell_a_class_from_a_header(tmp_path, first, file):
    (tmp_path / file).write_text(f"{first}\ncap\n")
    assert read_names(tmp_path / file, ["bottle", "cap", first]) == [first, "cap"]
    assert read_names(tmp_path / file, ["bottle", "cap"]) == ["cap"]


def test_a_list_may_be_a_spreadsheet(tmp_path):
    assert read_names(xlsx(tmp_path / "c.xlsx", [["id", "class"], [1, "zebra, plains"], [2, 747]])) == [
        "zebra, plains",
        "747",
    ]


def test_a_repeated_name_is_one_class(listed):
    assert len(listed("caf\u00e9\ncafe\u0301\n")) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("zebra,horse,cow\n", "one name a line"),
        ("zebra,horse\n", "one name a line"),
        ("crane\ta bird\ncrane\ta machine\n", "two different classes are named 'crane'"),
        ("class,gloss\n,a bird\n", "line 2: the column 'class' is empty"),
        ("", "lists no class"),
        ("# none yet\nclass\n", "lists no class"),
        ('["zebra",', "not valid JSON"),
        ('[{"size": 3}]', "entry 1 has no name"),
    ],
)
def test_unclear_lists_are_refused(listed, text, message):
    with pytest.raises(AttrtoolError, match=message):
        listed(text)


@pytest.mark.parametrize(
    ("file", "count", "first"),
    [
        ("awa/classes.txt", 50, "antelope"),
        ("awa/predicates.txt", 85, "black"),
        ("awa/testclasses.txt", 10, "chimpanzee"),
        ("cifar100/classes.txt", 97, "apple"),
        ("cub/attributes.txt", 312, "has_beak_shape::curved_(up_or_down)"),
        ("cub/classes.txt", 200, "001.Black_footed_Albatross"),
        ("cub/unseen.txt", 50, "004.Groove_billed_Ani"),
        ("imagenet/LOC_synset_mapping.txt", 1000, "n01440764"),
        ("tiny-imagenet/classes.txt", 138, "n01443537"),
        ("tiny-imagenet/unseen-0.txt", 35, "n01443537"),
    ],
)
def test_published_lists(data, file, count, first):
    names = read_names(data / file)
    assert (len(names), names[0]) == (count, first)
