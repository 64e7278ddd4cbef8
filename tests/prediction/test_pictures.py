import numpy as np
import pytest
from PIL import Image

from attrtool.arrays import unit
from attrtool.errors import AttrtoolError
from attrtool.methods.captions import places
from attrtool.prediction.pictures import with_pictures
from attrtool.prediction.table import as_table, quotation

BIRD, CREST, OTHER, SKY = np.eye(4)


def test_a_class_and_its_phrase_are_found_on_their_own_patches():
    patches = np.tile(SKY, (12, 12, 1))
    patches[6:11, 1:6], patches[1:5, 7:11] = BIRD, OTHER
    patches[6:8, 1:3] = unit(BIRD + CREST)
    patches[2:4, 8:10] = unit(OTHER + CREST)
    bird, other = np.moveaxis(places.class_maps(patches, np.array([BIRD, OTHER]), SKY[None], 20), -1, 0)
    (bird,), (other,) = places.hills(bird, 1), places.hills(other, 1)
    assert np.allclose(12 * bird.box, [1, 6, 6, 11])
    assert np.allclose(12 * places.phrase_region(patches, CREST, bird, 1), [1, 6, 3, 8], atol=1)
    assert np.allclose(12 * places.phrase_region(patches, CREST, other, 1), [8, 2, 10, 4], atol=1)


def test_blank_patches_have_no_detail():
    square = np.zeros((33, 33, 3), np.uint8)
    square[:16, 16::2] = 255
    assert np.allclose(places.detail(square, (2, 2)), [[0, 1], [0, 0]], atol=0.01)


def test_a_blank_photo_is_one_region():
    assert [list(hill.box) for hill in places.hills(np.zeros((5, 5)), 1)] == [[0, 0, 1, 1]]


def test_places_apart_are_hills_of_their_own_and_a_faint_one_is_none():
    heights = np.zeros((16, 16))
    heights[1:4, 1:4], heights[8:14, 8:14], heights[11:14, 1:4] = 1.2, 1, 0.1
    assert [list(16 * hill.box) for hill in places.hills(heights, 1)] == [[8, 8, 14, 14], [1, 1, 4, 4]]


class Finder:
    def mark(self, classes, picture, box):
        classes[0]["region"] = classes[0]["because"][0]["region"] = [0.1, 0.1, 0.5, 0.5]


def reason(attribute, contribution, presence):
    return {"attribute": attribute, "contribution": contribution, "presence": presence, "sentence": None}


def entry(name, logit, because, against=()):
    other = {"name": logit - because["contribution"], "remaining attributes": 0.0}
    return {"name": name, "score": 0.5, "logit": logit, "because": [because], "against": [*against], "other": other}


def drawn(folder, *photos):
    answers = [
        {"image": str(photo), "verdict": "sure", "classes": [entry("jay", 1, reason("red crest", 0.1, 0.9))]}
        for photo in photos
    ]
    return [answer["picture"] for answer in with_pictures(answers, Finder(), folder)]


def test_pictures_replace_only_earlier_pictures(tmp_path):
    photos, out = [tmp_path / "a.png", tmp_path / "a.bmp"], tmp_path / "out"
    out.mkdir()
    for path in [*photos, out / "a.jpg"]:
        Image.new("RGB", (900, 1), "red").save(path)
    mine = (out / "a.jpg").read_bytes()
    assert drawn(out, *photos) == drawn(out, *photos) == [str(out / "a-2.jpg"), str(out / "a-3.jpg")]
    assert (out / "a.jpg").read_bytes() == mine


def test_pictures_need_the_photos(tmp_path):
    with pytest.raises(AttrtoolError, match="no such photo"):
        drawn(tmp_path, tmp_path / "gone.jpg")


def test_pictures_need_an_encoder_that_places_texts(cli, toy, tmp_path):
    result = cli("predict", toy / "model.h5", toy / "features.h5", "--pictures", tmp_path / "out", status=1)
    assert "SigLIP" in result.stderr


def test_the_table_says_what_puts_the_best_class_ahead():
    jay = entry("jay", 5, reason("blue wings", 0.5, 0.9))
    crow = entry("crow", 2, reason("long tail", 0.1, 0.7), [reason("black head", -0.2, 0.1)])
    table = as_table({"image": "a.jpg", "classes": [jay, crow]})
    assert "jay leads crow by 3.00, mostly by its name" in table
    assert "its name +2.60, its description +0.40" in table
    assert "not seen, of crow: black head" in table


def test_a_quotation_is_never_cut_before_its_phrase():
    filler = "and so on " * 20
    assert "a red crest" in quotation(f"It flies {filler}with a red crest {filler}", "red crest")
    assert len(quotation(f"A red crest {filler}", "red crest")) <= 100
