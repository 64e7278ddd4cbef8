import logging
import os
import subprocess
import sys

import numpy as np
import pytest

from attrtool.errors import AttrtoolError
from attrtool.inputs.images import list_images
from attrtool.settings.photos import ListingSettings
from tests.inputs.builders import classes_of, touch


def test_a_folder_is_listed_in_path_order_with_a_class_a_subfolder(tmp_path):
    touch(tmp_path, "b/2.JPG", "b/1.webp", "a b/x.png", "a/deep/er/z.JPEG", "a/y.png", "loose.jpg", "a/notes.txt")
    images = list_images(tmp_path)
    assert images.names == ["a/deep/er/z.JPEG", "a/y.png", "a b/x.png", "b/1.webp", "b/2.JPG", "loose.jpg"]
    assert images.paths == sorted(tmp_path / name for name in images.names)
    assert classes_of(images) == ["a", "a", "a b", "b", "b", None]
    assert images.take(np.array([4, 0])).names == ["b/2.JPG", "a/deep/er/z.JPEG"]


def test_system_files_are_neither_images_nor_classes(tmp_path):
    touch(tmp_path, "a/x.jpg", ".DS_Store", "a/._x.jpg", "a/Thumbs.db", "__MACOSX/a/x.jpg", ".ipynb_checkpoints/x.png")
    images = list_images(tmp_path)
    assert (images.names, images.classes) == (["a/x.jpg"], ["a"])


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "store/x.jpg", "images/a/y.jpg")
    (tmp_path / "images/b").symlink_to(tmp_path / "store")
    (tmp_path / "images/a/up").symlink_to(tmp_path)
    (tmp_path / "store/again").symlink_to(tmp_path / "images/b")
    assert list_images(tmp_path / "images").names == ["a/y.jpg", "b/x.jpg"]


def test_sources_keep_their_order_and_share_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path, "z/cat/1.jpg", "a/cat/1.jpg", "photo")
    images = list_images(*((tmp_path / name).relative_to(tmp_path) for name in ("z", "photo", "a")))
    assert images.names == ["z/cat/1.jpg", "photo", "a/cat/1.jpg"]
    assert images.labels.tolist() == [0, -1, 0]


def test_a_name_that_is_not_utf8_can_be_stored(tmp_path):
    touch(tmp_path, os.fsdecode(b"caf\xe9/x.jpg"))
    images = list_images(tmp_path)
    assert images.names == ["caf\\xe9/x.jpg"]
    assert images.paths[0].exists()


def test_a_folder_without_images_is_an_error(tmp_path):
    touch(tmp_path, "a/notes.txt")
    with pytest.raises(AttrtoolError, match="no images"):
        list_images(tmp_path)


def test_listing_needs_no_torch(tmp_path):
    touch(tmp_path, "a/x.jpg")
    script = "import sys, pathlib; from attrtool.inputs.images import list_images as found\n"
    script += "sys.exit(found(pathlib.Path()).names != ['a/x.jpg'] or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def listed(folder, names, **options):
    touch(folder, *names.split())
    images = list_images(folder, settings=ListingSettings(**options))
    found = dict(zip(images.names, classes_of(images), strict=True))
    return [found.get(name, "absent") for name in names.split()]


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("train/cat/1.jpg train/dog/1.jpg valid/cat/1.jpg test/1.jpg", ["cat", "dog", "cat", None]),
        ("data/Training/cat/1.jpg data/Testing/dog/1.jpg", ["cat", "dog"]),
        ("seg_train/seg_train/sea/1.jpg seg_test/seg_test/street/1.jpg seg_pred/1.jpg", ["sea", "street", None]),
        ("train/cat/1.jpg train/dog/1.jpg", ["cat", "dog"]),
        ("train/bus/1.jpg train/train/1.jpg val/bus/1.jpg val/train/1.jpg", ["bus", "train", "bus", "train"]),
        ("train/1.jpg bus/1.jpg camera/1.jpg trash/1.jpg", ["train", "bus", "camera", "trash"]),
        ("steam_train/1.jpg freight_train/1.jpg", ["steam_train", "freight_train"]),
        ("seabirds/gull/1.jpg seabirds/tern/1.jpg", ["gull", "tern"]),
        ("cat/train/1.jpg cat/test/1.jpg n01/images/1.jpg", ["cat", "cat", "n01"]),
        ("gull/adult/1.jpg gull/juvenile/1.jpg tern/2024-05-01/1.jpg", ["gull", "gull", "tern"]),
        ("site1/fox/1.jpg site1/deer/1.jpg Site_B/fox/1.jpg", ["fox", "deer", "fox"]),
        ("DCIM/100CANON/1.jpg DCIM/101CANON/1.jpg", [None, None]),
        ("100EK113/1.jpg 2024-05-01/1.jpg unsorted/1.jpg _doubtful/1.jpg fox/1.jpg", [None, None, None, None, "fox"]),
        ("0/1.jpg 1/1.jpg 10000001/1.jpg", ["0", "1", "10000001"]),
        ("fox/1.jpg", ["fox"]),
        ("fox/1.jpg #recycle/1.jpg Thumbnails/1.jpg fox/thumbs/1.jpg fox/@eaDir/1.jpg", ["fox", *["absent"] * 4]),
    ],
)
def test_the_classes_are_the_folders_that_are_named_after_one(tmp_path, names, classes):
    assert listed(tmp_path, names) == classes


def test_two_levels_that_could_both_be_classes_need_an_option(tmp_path):
    names = "seabirds/gull/1.jpg seabirds/tern/1.jpg waders/knot/1.jpg"
    with pytest.raises(AttrtoolError, match=r"'seabirds', or its subfolders 'gull', 'tern'.*--class-depth 2"):
        listed(tmp_path, names)
    assert listed(tmp_path, names, class_depth=1) == ["seabirds", "seabirds", "waders"]
    assert listed(tmp_path, names, class_depth=2) == ["gull", "tern", "knot"]
    assert list_images(tmp_path, labelled=False).classes == []


def test_what_is_passed_over_is_counted_by_its_ending(tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        listed(tmp_path, "fox/1.jpg fox/1.CR2 fox/2.cr2 fox/3.MP4 notes/fox.txt")
    assert "2 .cr2, 1 .mp4, 1 .txt" in caplog.text


def test_a_class_never_loses_all_its_photos(tmp_path):
    with pytest.raises(AttrtoolError, match=r"deer: the class has no photo that is read, only 2 \.nef"):
        listed(tmp_path, "fox/1.jpg deer/1.NEF deer/2.NEF")


def test_an_export_s_own_table_labels_its_folder(tmp_path):
    touch(tmp_path, "train/1.jpg", "train/2.jpg", "valid/1.jpg")
    (tmp_path / "train/_classes.csv").write_text("filename, cat, dog\n1.jpg, 0, 1\n")
    (tmp_path / "valid/metadata.jsonl").write_text('{"file_name": "1.jpg", "label": "cat"}\n')
    images = list_images(tmp_path)
    assert (images.names, classes_of(images)) == (["train/1.jpg", "train/2.jpg", "valid/1.jpg"], ["dog", None, "cat"])
