import json

import pytest

from attrtool.errors import AttrtoolError
from attrtool.inputs.images import list_images
from attrtool.settings.photos import ListingSettings
from tests.inputs.builders import classes_of, ods, touch, xlsx


@pytest.fixture
def listed(tmp_path):
    touch(tmp_path, "b/1.jpg", "2.png")

    def read(content, name="list.csv", **options):
        if content is not None:
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), newline="")
        return list_images(tmp_path / name, settings=ListingSettings(**options))

    return read


def assert_right(images, folder):
    assert images.paths == [folder / "b/1.jpg", folder / "2.png"]
    assert classes_of(images) == ["café", "dog"]


@pytest.mark.parametrize(
    "text",
    [
        "path,class\nb/1.jpg,café\n2.png,dog\n",
        "b/1.jpg,café\n2.png,dog\n",
        "b/1.jpg café\n2.png dog\n",
        "\ufeffMy photos\r\n\r\nLabel; File\r\ncafé; b\\1.jpg\r\n\r\ndog; 2.png\r\n",
        "id\tfile\tclass\tsplit\n1\tb/1.jpg\tcafé\ttrain\n2\t2.png\tdog\ttrain\n",
        ",Foto,Tier\n0,b/1.jpg,café\n1,2.png,dog\n",
        "image,label,label_name\nb/1.jpg,0,café\n2.png,1,dog\n",
        "file_name,kingdom,class,order,species\nb/1.jpg,Animalia,Aves,A,café\n2.png,Animalia,Aves,B,dog\n",
        "filePath,class,scientificName\nb/1.jpg,Aves,café\n2.png,Mammalia,dog\n",
        "annotator,choice,id,image,lead_time\n"
        "1,café,1,/data/upload/3/0a1b2c3d-1.jpg,2.5\n1,dog,2,/data/upload/3/2.png,1\n",
        "filename, dog, café, Unlabeled\nb/1.jpg, 0, 1, 0\n2.png, 1, 0, 0\n",
        "image_id,dog,café\n1,0.0,1.0\n2,1.0,0.0\n",
        "id,breed\n1,café\n2,dog\n",
        "path,class\nC:\\Users\\me\\b\\1.JPG,café\n2.png,dog\n",
        "id,image_url,scientificName\n1,https://example.org/medium.jpg,café\n2,https://example.org/large.jpg,dog\n",
    ],
)
def test_tables_as_tools_and_people_write_them(listed, tmp_path, text):
    assert_right(listed(text), tmp_path)


def task(image, choice):
    return {"data": {"image": image}, "annotations": [{"result": [{"value": {"choices": [choice]}}]}]}


@pytest.mark.parametrize(
    "content",
    [
        '{"file_name": "b/1.jpg", "label": "café"}\n\n{"file_name": "2.png", "label": "dog"}\n',
        [{"image": {"path": "b/1.jpg"}, "labels": ["café"]}, {"image": {"path": "2.png"}, "labels": ["dog"]}],
        {"b/1.jpg": "café", "2.png": "dog"},
        [task("/data/local-files/?d=b/1.jpg", "café"), task("2.png", "dog")],
        {
            "images": [{"id": 7, "file_name": "b/1.jpg"}, {"id": 8, "file_name": "2.png"}],
            "annotations": [{"image_id": 8, "category_id": 0}, {"image_id": 7, "category_id": 1}],
            "categories": [{"id": 0, "name": "dog"}, {"id": 1, "name": "café"}],
        },
    ],
    ids=["lines", "objects", "mapping", "Label Studio", "COCO"],
)
def test_json(listed, tmp_path, content):
    assert_right(listed(content, "export.json"), tmp_path)


def test_spreadsheets(listed, tmp_path):
    header, first, second = ["photo", "species"], ["b/1.jpg", "café"], ["2.png", "dog"]
    xlsx(tmp_path / "t.xlsx", [["Read me first"]], [["Survey"], [], header, first], [header, second])
    ods(tmp_path / "t.ods", [header, first, second])
    assert_right(listed(None, "t.xlsx"), tmp_path)
    assert_right(listed(None, "t.ods"), tmp_path)


@pytest.mark.parametrize("title", ["", "Survey of May\n\n"])
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_camtrap_observations_are_joined_to_their_media(listed, tmp_path, title, case):
    media = title + case("mediaID,deploymentID,timestamp,filePath\n")
    media += "m1,d1,2024-05-01T04:00:00Z,b/1.jpg\nm2,d1,2024-05-01T05:00:05Z,2.png\n"
    assert classes_of(listed(media, "media.csv")) == [None, None]
    images = listed(
        case("observationID,deploymentID,mediaID,eventID,eventStart,eventEnd,scientificName\n")
        + "o1,d1,m1,e1,,,café\no2,d1,,e2,2024-05-01T05:00:00Z,2024-05-01T05:01:00Z,dog\n"
    )
    assert_right(images, tmp_path)
    assert images.groups == ["e1", "e2"]


@pytest.mark.parametrize(
    "text", ["b/1.jpg\n2.png\n", "image,class,who\nb/1.jpg,,me\n2.png,,me\n", "id,file\n1,b/1.jpg\n2,2.png\n"]
)
def test_a_table_without_labels_is_unlabelled(listed, text):
    assert classes_of(listed(text)) == [None, None]


def test_a_headed_table_keeps_a_first_path_that_has_no_ending(listed):
    assert listed("path,class\nscan,cat\n2.png,dog\n").names == ["scan", "2.png"]


def test_a_photo_with_several_classes_or_none_teaches_nothing(listed, caplog):
    images = listed("file,cat,dog\nb/1.jpg,1,1\n2.png,0,1\n3.png,1,0\n4.png,0,0\n")
    assert classes_of(images) == [None, "dog", "cat", None] and "lines 2 " in caplog.text


def test_a_missing_photo_is_never_replaced_by_its_namesake(listed, tmp_path):
    touch(tmp_path, "b/3.jpg")
    for root in ("", "/elsewhere/"):
        images = listed(f"path,class\n{root}b/1.jpg,cat\n{root}c/1.jpg,dog\n{root}c/3.jpg,dog\n")
        assert [path.is_file() for path in images.paths] == [True, False, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b/1.jpg,cat,train\n2.png,dog,test\n", "'2', '3'; name one with --class-column"),
        ("file,colour,shape\nb/1.jpg,red,round\n", "'colour', 'shape'"),
        ("file,class,species\nb/1.jpg,bird,gull\n2.png,bird,tern\n", "'class', 'species'"),
        ("file,phylum,class,order\nb/1.jpg,Chordata,Aves,Gruiformes\n", "--class-column"),
        ("before,after,class\nb/1.jpg,2.png,cat\n", "'before', 'after'; name one with --image-column"),
        ("b/1.jpg,cat\n,dog\n", "line 2"),
        ("file,class\n9.jpg,cat\n", "--image-folder"),
        ("class,f0\ncat,0.5\n", "import-features"),
    ],
)
def test_an_ambiguous_table_is_refused(listed, text, message):
    with pytest.raises(AttrtoolError, match=message):
        listed(text)


def test_options_settle_a_table(listed, tmp_path):
    (tmp_path / "tables").mkdir()
    text = "Foto,Vorher,Art,Ort,Group\n1,2.png,café,Wald,a\n2,b/1.jpg,dog,See,\n"
    images = listed(text, "tables/t.csv", image_column="Foto", class_column="art", image_folder=tmp_path)
    assert_right(images, tmp_path)
    assert images.groups == ["a", ""]
    assert listed(text, image_column="Vorher", class_column="none").classes == []
    assert list_images(tmp_path / "list.csv", labelled=False).classes == []
    with pytest.raises(AttrtoolError, match="'Tier' is not among its columns, which are 'Foto', "):
        listed(text, class_column="Tier")


@pytest.mark.parametrize("media", ["", "mediaID,filePath\nm1,\n", "mediaID,deploymentID\nm1,d1\n"])
def test_camtrap_observations_beside_media_without_paths_are_refused(listed, tmp_path, media):
    (tmp_path / "media.csv").write_text(media)
    with pytest.raises(AttrtoolError, match=r"media\.csv.*empty"):
        listed("observationID,mediaID,scientificName\no1,m1,dog\n")
