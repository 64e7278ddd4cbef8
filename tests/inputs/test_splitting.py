import numpy as np
import pytest

from attrtool.artifacts.features import FeatureMatrix, Features

SIZES = {"a": 10, "b": 20, "c": 2, "d": 1}


@pytest.fixture
def split(cli, tmp_path):
    def run(order, *options, held_out=None):
        images = [f"{name}/{number}" for name in order for number in range(SIZES[name])]
        labels = np.array([order.index(image[0]) for image in images])
        values = np.array([[ord(image[0]), int(image[2:])] for image in images], dtype=np.float16)
        whole = Features(
            matrices=[FeatureMatrix(values)], labels=labels, classes=list(order), images=images, held_out=held_out
        )
        whole.save(tmp_path / "f.h5")
        cli("split-features", tmp_path / "f.h5", *options, "-o", tmp_path / "a.h5", "--rest", tmp_path / "b.h5")
        sides = [Features.load(tmp_path / name) for name in ("a.h5", "b.h5")]
        for side in sides:
            assert [f"{chr(int(name))}/{number:.0f}" for name, number in side.read()] == side.images
            assert [side.classes[label] for label in side.labels] == [image[0] for image in side.images]
        assert sorted(sides[0].images + sides[1].images) == sorted(images)
        return sorted(sides[1].images)

    return run


def test_each_class_gives_its_share(split):
    assert "".join(image[0] for image in split("abcd")) == "aabbbbc"
    assert "".join(image[0] for image in split("acd", "--holdout", 0.99)) == "a" * 9 + "c"


def test_only_the_seed_changes_a_class_s_draw(split):
    assert split("abcd") == split("dcba") != split("abcd", "--seed", 1)
    assert split("b") == [image for image in split("abcd") if image[0] == "b"]


def test_a_benchmark_s_split_serves_unless_a_share_is_given(split):
    held_out = np.arange(10) < 3
    assert split("a", held_out=held_out) == ["a/0", "a/1", "a/2"]
    assert len(split("a", "--holdout", 0.5, held_out=held_out)) == 5
