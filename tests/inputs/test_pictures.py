import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from attrtool.inputs.pictures import UnreadableImage, file_digests, open_image, upright_size

RED, GREY, WHITE = (200, 30, 30), (128, 128, 128), (255, 255, 255)


def encoded(format):
    noise = np.random.default_rng(0).integers(0, 255, (24, 24, 3), np.uint8)
    Image.fromarray(noise).save(file := io.BytesIO(), format)
    return file.getvalue()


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


def save_turned(upright, path):
    """Store a picture on its side, with the EXIF tag that sets it upright."""
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)


@pytest.mark.parametrize("name", ["x.jpg", "x.tif", "x.webp"])
def test_exif_rotation_is_applied(tmp_path, name):
    upright = Image.new("RGB", (16, 32), WHITE)
    upright.paste(RED, (0, 0, 16, 16))
    save_turned(upright, tmp_path / name)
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


def test_a_phone_s_heic_is_upright_under_any_name(tmp_path):
    for name in ("IMG_1.HEIC", "renamed.jpg"):
        (tmp_path / name).write_bytes(Path(__file__).with_name("sideways.heic").read_bytes())
        picture = open_image(tmp_path / name, at_least=16)
        assert picture.size == upright_size(tmp_path / name) == (32, 64)
        np.testing.assert_allclose([picture.getpixel((16, 8)), picture.getpixel((16, 56))], [RED, WHITE], atol=6)


def test_a_stereo_pair_gives_its_first_picture(tmp_path):
    plain("RGB", RED).save(tmp_path / "x.mpo", save_all=True, append_images=[plain("RGB", WHITE)])
    np.testing.assert_allclose(open_image(tmp_path / "x.mpo").getpixel((4, 4)), RED, atol=2)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_sensor_s_few_bits_fill_the_range(tmp_path, bits):
    Image.fromarray(np.linspace(0, 2**bits - 1, 9).astype(np.uint16)[None]).save(tmp_path / "x.tif")
    np.testing.assert_allclose(np.asarray(open_image(tmp_path / "x.tif"))[0, ::4, 0], [0, 128, 255], atol=1)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("ending", [b"", b"\xff", b"\xff\xd9trailing bytes"])
def test_a_flaw_in_a_jpeg_s_ending_costs_no_pixel(tmp_path, progressive, ending):
    Image.open(io.BytesIO(encoded("PNG"))).save(tmp_path / "whole.jpg", progressive=progressive)
    (tmp_path / "x.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-2] + ending)
    assert open_image(tmp_path / "x.jpg").tobytes() == open_image(tmp_path / "whole.jpg").tobytes()


def test_a_flaw_in_the_exif_keeps_the_picture_and_any_rotation(tmp_path):
    tags = struct.pack("<HHII", 0x112, 3, 1, 6) + struct.pack("<HHI4s", 0x11A, 2, 4, b"abc")  # a resolution as text
    for exif, size in ((b"II*\0\x08\0\0\0\x02\0" + tags + bytes(4), (8, 16)), (b"no TIFF header", (16, 8))):
        Image.new("RGB", (16, 8)).save(tmp_path / "x.jpg", exif=b"Exif\0\0" + exif, dpi=(72, 72))
        assert open_image(tmp_path / "x.jpg").size == size


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("x.NEF", encoded("TIFF"), "camera RAW"),
        ("x.jpg", b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "video"),
        ("x.png", b"%PDF-1.4\n", "PDF"),
        ("x.svg", b"<svg/>", ".svg"),
    ],
    ids=range(4),
)
def test_a_sound_file_of_another_kind_is_not_called_damaged(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableImage, match=f"{kind}.*JPEG") as caught:
        open_image(tmp_path / name)
    assert "damaged" not in caught.value.cause


@pytest.mark.parametrize("name", ["x.jpg", "x.tif"])
def test_a_box_is_cut_from_the_upright_photo_at_enough_pixels(tmp_path, name):
    upright = Image.new("RGB", (400, 800), WHITE)
    upright.paste(RED, (0, 400, 100, 800))
    save_turned(upright, tmp_path / name)
    part = open_image(tmp_path / name, at_least=50, box=(0, 0.5, 0.25, 1))
    assert upright_size(tmp_path / name) == (400, 800)
    assert part.height == 4 * part.width >= 200
    np.testing.assert_allclose(np.asarray(part).mean((0, 1)), RED, atol=4)


def test_each_box_has_its_own_digest_and_the_whole_photo_its_file_s(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    boxes = np.array([[0, 0, 1, 1], [0, 0, 0.5, 1], [0, 0, 1, 0.5], [0, 0, 0.5, 1]])
    whole, left, top, again = file_digests([tmp_path / "a"] * 4, boxes)
    assert whole == 0xBA7816BF8F01CFEA and left == again and len({whole, left, top}) == 3
