import json

import pytest
from PIL import Image

from attrtool.errors import AttrtoolError
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.images import list_images
from attrtool.settings.photos import ListingSettings

BOX, OTHER = (0.1, 0.2, 0.5, 0.8), (0.5, 0.0, 1.0, 0.5)


@pytest.fixture
def boxed(tmp_path):
    for name in ("deer", "fox"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        Image.new("RGB", (200, 100)).save(tmp_path / "photos" / name / "1.jpg")

    def read(text, name="boxes.csv", **options):
        (tmp_path / name).write_text(text)
        images = list_images(tmp_path / "photos", settings=ListingSettings(boxes=tmp_path / name, **options))
        return [(photo.name, photo.label, photo.box) for photo in images.photos()]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "image,box\nphotos/fox/1.jpg,0.1 0.2 0.5 0.8\nphotos/deer/1.jpg,\n",
        'image,box\nfox/1.jpg,"[0.1, 0.2, 0.5, 0.8]"\n',
        "file;left;top;right;bottom\nfox/1.jpg;0,1;0,2;0,5;0,8\n",
        "filename,width,height,class,xmin,ymin,xmax,ymax\nD:\\survey\\fox\\1.jpg,200,100,animal,20,20,100,80\n",
        "path,x,y,w,h\nfox/1.jpg,20,20,80,60\nowl/1.jpg,1,1,5,5\n",
        "filePath,width,bboxX,bboxY,bboxWidth,bboxHeight\nfox/1.jpg,200,0.1,0.2,0.4,0.6\n",
        "image,x_center,y_center,width,height\nfox/1.jpg,0.3,0.5,0.4,0.6\n",
        'image,bbox,conf\nfox/1.jpg,"[20,20,80,60]",0.9\ndeer/1.jpg,"[0,0,9,9]",0.01\n',
    ],
)
def test_boxes_as_detectors_write_them(boxed, text):
    assert boxed(text) == [("deer/1.jpg", "deer", WHOLE), ("fox/1.jpg", "fox", BOX)]


def test_megadetector_gives_a_row_to_each_sure_box(boxed):
    detections = [
        {"category": "1", "conf": 0.9, "bbox": [0.1, 0.2, 0.4, 0.6]},
        {"category": "2", "conf": 0.4, "bbox": [0.5, 0, 0.5001, 0.5]},
        {"category": "1", "conf": 0.02, "bbox": [0, 0, 0.1, 0.1]},
    ]
    images = [{"file": "fox\\1.jpg", "detections": detections}, {"file": "deer/1.jpg", "failure": "no access"}]
    text = json.dumps({"images": images, "detection_categories": {"1": "animal", "2": "person"}})
    assert boxed(text, "md.json") == [
        ("deer/1.jpg", "deer", WHOLE),
        ("fox/1.jpg", "fox", BOX),
        ("fox/1.jpg", "", OTHER),
    ]
    assert len(boxed(text, "md.json", box_confidence=0.01)) == 4


def test_the_boxes_of_another_camera_s_namesake_are_not_taken(boxed, tmp_path, caplog):
    (tmp_path / "photos/deer/1.jpg").unlink()
    assert boxed("image,box\ncam1/1.jpg,0.1 0.2 0.5 0.8\n") == [("fox/1.jpg", "fox", WHOLE)]
    assert "names none of the photos" in caplog.text


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "Loading the model\nKilled\n"])
def test_what_a_failed_detector_leaves_is_refused(boxed, text):
    with pytest.raises(AttrtoolError, match=r"boxes\.csv: no table of photos"):
        boxed(text)


@pytest.mark.parametrize("text", ["image,box\n", "image,x1,y1,x2,y2,conf\n"])
def test_a_detector_that_found_nothing_leaves_the_photos_whole(boxed, text):
    assert boxed(text) == [("deer/1.jpg", "deer", WHOLE), ("fox/1.jpg", "fox", WHOLE)]


def test_a_table_of_photos_may_give_each_box_its_class(boxed, tmp_path):
    boxed("image,class,box\nphotos/fox/1.jpg,fox,0.1 0.2 0.5 0.8\nphotos/fox/1.jpg,hen,0.5 0 1 0.5\n")
    for boxes in (None, tmp_path / "boxes.csv"):
        images = list_images(tmp_path / "boxes.csv", settings=ListingSettings(boxes=boxes))
        assert [(photo.label, photo.box) for photo in images.photos()] == [("fox", BOX), ("hen", OTHER)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,class\nfox/1.jpg,fox\n", "no columns of boxes"),
        ("image,box\nfox/1.jpg,0.5 0.5 0.2 0.2\n", "line 2: .* no box inside"),
        ("image,x,y,w,h\nfox/1.jpg,150,20,190,80\n", "read as corner and size"),
        ('image,x,y,w,h\nfox/1.jpg,"1,200",20,80.5,60\n', "decimals or thousands"),
        ("image,box\nfox/1.jpg,0.1 0.2 nan\n", "line 2"),
    ],
)
def test_boxes_that_cannot_be_meant_are_refused(boxed, text, message):
    with pytest.raises(AttrtoolError, match=message):
        boxed(text)


@pytest.mark.parametrize("units", [[], [";;-;-"]])
def test_a_threshold_may_have_a_decimal_comma_and_a_row_of_units(boxed, units):
    rows = ["image;box;confidence;detection threshold", *units, "photos/deer/1.jpg;0.1 0.2 0.5 0.8;0,9;0,5"]
    rows += ["photos/deer/1.jpg;0.5 0 1 0.5;0,4;0,5"]
    assert [box for _, _, box in boxed("\n".join(rows))] == [BOX, WHOLE]
