import io
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from attrtool.errors import AttrtoolError
from attrtool.inputs.images import UnreadableImage, file_digests, list_images, open_image

RED, GREY, WHITE = (200, 30, 30), (128, 128, 128), (255, 255, 255)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(name))


def classes_of(images):
    return [images.classes[label] if label >= 0 else None for label in images.labels]


def encoded(format):
    noise = np.random.default_rng(0).integers(0, 255, (24, 24, 3), np.uint8)
    Image.fromarray(noise).save(file := io.BytesIO(), format)
    return file.getvalue()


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


@pytest.mark.parametrize(
    "text",
    [
        "path,class\nb/1.jpg,café\n2.png,dog\n",
        "b/1.jpg,café\n2.png,dog\n",
        "\ufeffMy photos\r\n\r\nLabel; File\r\ncafé; b\\1.jpg\r\n\r\ndog; 2.png\r\n",
        "id\tfile\tclass\tsplit\n1\tb/1.jpg\tcafé\ttrain\n2\t2.png\tdog\ttrain\n",
    ],
)
def test_a_table_lists_paths_beside_it(tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    images = list_images(tmp_path / "list.csv")
    assert images.paths == [tmp_path / "b/1.jpg", tmp_path / "2.png"]
    assert classes_of(images) == ["café", "dog"]


def test_a_headed_table_keeps_a_first_path_that_has_no_ending(tmp_path):
    (tmp_path / "list.csv").write_text("path,class\nscan,cat\n2.png,dog\n")
    assert list_images(tmp_path / "list.csv").names == ["scan", "2.png"]


@pytest.mark.parametrize(
    ("text", "message"), [("1.jpg,cat,train\n2.jpg,dog,test\n", "heading `class`"), ("1.jpg,cat\n,dog\n", "line 2")]
)
def test_an_ambiguous_table_is_refused(tmp_path, text, message):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(AttrtoolError, match=message):
        list_images(tmp_path / "list.csv")


def test_listing_needs_no_torch(tmp_path):
    touch(tmp_path, "a/x.jpg")
    script = "import sys, pathlib; from attrtool.inputs.images import list_images as found\n"
    script += "sys.exit(found(pathlib.Path()).names != ['a/x.jpg'] or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def plain(mode, colour):
    return Image.new(mode, (8, 8), colour)


@pytest.mark.parametrize(
    ("name", "image", "options", "colour"),
    [
        ("grey.jpg", plain("L", 128), {}, GREY),
        ("cmyk.jpg", plain("RGB", RED).convert("CMYK"), {}, RED),
        ("palette.gif", plain("RGB", RED).quantize(), {}, RED),
        ("clear-palette.png", plain("RGB", RED).quantize(), {"transparency": 0}, WHITE),
        ("clear.png", plain("RGBA", (0, 0, 0, 0)), {}, WHITE),
        ("half-clear.png", plain("LA", (0, 127)), {}, GREY),
        ("opaque.png", plain("RGBA", (*RED, 255)), {}, RED),
        ("16-bit.png", plain("I;16", 128 * 257), {}, GREY),
        ("16-bit.tif", plain("I;16B", 128 * 257), {}, GREY),
        ("16-bit.pgm", plain("I;16", 128 * 257), {}, GREY),
        ("float.tif", plain("F", 0.5), {}, GREY),
        ("bits.png", plain("1", 1), {}, WHITE),
        ("png.JPEG", plain("RGB", RED), {"format": "PNG"}, RED),
        ("photo.webp", plain("RGB", RED), {"lossless": True}, RED),
    ],
)
def test_every_kind_of_image_gives_the_right_colour(tmp_path, name, image, options, colour):
    image.save(tmp_path / name, **options)
    picture = open_image(tmp_path / name)
    assert picture.mode == "RGB"
    np.testing.assert_allclose(picture.getpixel((4, 4)), colour, atol=2)


def test_a_broken_colour_profile_does_not_lose_the_picture(tmp_path):
    plain("RGB", RED).convert("CMYK").save(tmp_path / "x.jpg", icc_profile=b"not a profile")
    np.testing.assert_allclose(open_image(tmp_path / "x.jpg").getpixel((4, 4)), RED, atol=2)


@pytest.mark.parametrize("name", ["x.jpg", "x.tif", "x.webp"])
def test_exif_rotation_is_applied(tmp_path, name):
    upright = Image.new("RGB", (16, 32), WHITE)
    upright.paste(RED, (0, 0, 16, 16))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / name, exif=exif)
    assert np.abs(np.asarray(open_image(tmp_path / name), float) - np.asarray(upright)).mean() < 5


def test_a_large_jpeg_is_decoded_no_smaller_than_asked(tmp_path):
    Image.new("RGB", (1600, 900), RED).save(tmp_path / "x.jpg")
    assert open_image(tmp_path / "x.jpg", at_least=200).size == (400, 225)
    assert open_image(tmp_path / "x.jpg").size == (1600, 900)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not an image"),
        (encoded("JPEG")[:-99], "truncated"),
        (encoded("PNG")[:999], "trunc"),
    ],
    ids=["empty", "text", "jpeg", "png"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "x.jpg").write_bytes(content)
    with pytest.raises(UnreadableImage, match=rf"x\.jpg: .*{cause}"):
        open_image(tmp_path / "x.jpg")


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    png = encoded("PNG")
    header = b"IHDR" + struct.pack(">II", 20_000, 10_001) + png[24:29]
    (tmp_path / "x.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(UnreadableImage, match="limit of 200,000,000 pixels"):
        open_image(tmp_path / "x.png")


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "BMP"]), st.integers(0, 200), st.binary(min_size=1, max_size=9))
def test_any_damage_gives_a_picture_or_our_error(tmp_path_factory, format, place, damage):
    path, whole = tmp_path_factory.getbasetemp() / "damaged.jpg", encoded(format)
    path.write_bytes(whole[:place] + damage + whole[place + len(damage) :])
    try:
        assert open_image(path).mode == "RGB"
    except UnreadableImage as error:
        assert error.cause


def test_digests_follow_the_bytes(tmp_path):
    for name, content in {"a": b"abc", "b": b"abc", "c": b"abd"}.items():
        (tmp_path / name).write_bytes(content)
    digests = file_digests(tmp_path / name for name in "abc")
    assert digests.dtype == np.uint64
    assert digests[0] == digests[1] == 0xBA7816BF8F01CFEA != digests[2]
