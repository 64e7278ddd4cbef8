from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from attrtool.methods.captions.places import Hill
from attrtool.photos import FrozenEncoders
from attrtool.prediction import close_ups

RED, GREEN, BLUE = range(3)


@pytest.fixture
def choose(monkeypatch):
    """Choose by a model whose classes are colours, in a photo with a red and a green corner. Count its close-ups."""
    monkeypatch.setattr(close_ups, "embed_pictures", lambda _, pictures, device: np.mean(pictures, axis=(1, 2)) / 25)
    monkeypatch.setattr(close_ups, "Classifier", lambda model: SimpleNamespace(logits=lambda rows: rows.read()))
    model = SimpleNamespace(encoders=FrozenEncoders(backbones=[None], widths=np.array([3])))
    photo = Image.new("RGB", (64, 64))
    photo.paste("red", (0, 0, 24, 24))
    photo.paste("lime", (40, 40, 64, 64))

    def chosen(hills):
        views = []

        def crop(view):
            views.append(view)
            return photo.crop(tuple(64 * view)).resize((8, 8))

        found = close_ups.CloseUps(model, "cpu").choose(hills, crop)
        return {row: [int(16 * edge) for edge in hill.box[:2]] for row, hill in found.items()}, len(views)

    return chosen


def hill(left, top, size=1.0):
    patches = np.zeros((16, 16), bool)
    patches[top : top + 2, left : left + 2] = True
    return Hill(patches, size)


def test_the_model_overrules_the_map_and_classes_share_close_ups(choose):
    hills = {RED: [hill(13, 13), hill(1, 1, 0.3)], GREEN: [hill(2, 2), hill(12, 12, 0.3)]}
    assert choose(hills) == ({RED: [1, 1], GREEN: [12, 12]}, 2)


def test_the_larger_hill_wins_where_the_model_sees_no_difference(choose):
    assert choose({BLUE: [hill(13, 1), hill(1, 13, 0.9)]}) == ({BLUE: [13, 1]}, 2)


def test_a_single_hill_needs_no_close_up(choose):
    assert choose({RED: [hill(13, 13)]}) == ({RED: [13, 13]}, 0)


def test_later_classes_keep_their_largest_hill_when_close_ups_run_out(choose, monkeypatch):
    monkeypatch.setattr(close_ups, "_MOST_CLOSE_UPS", 2)
    hills = {RED: [hill(13, 13), hill(1, 1, 0.3)], GREEN: [hill(13, 1), hill(13, 13, 0.3)]}
    assert choose(hills) == ({RED: [1, 1], GREEN: [13, 1]}, 2)
