import json
import math
import shutil
import socket
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image

from attrtool import hub
from attrtool.arrays import unit
from attrtool.artifacts.features import Backbone
from attrtool.encoders import backbones
from attrtool.encoders.backbones import choose
from attrtool.encoders.extraction import embed_patches, extract
from attrtool.encoders.texts import embed_texts
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import list_images
from tests.encoders.builders import IMAGENET

DINO = Backbone("facebook/dinov2-small", 224)


@pytest.fixture
def images(colours):
    return list_images(colours / "colour 3").take(np.arange(3))


def library_input(backbone, images, resample=Image.BICUBIC):
    """Frame the photos by hand, and let the model's own processor scale them."""
    squares = []
    for image in map(Image.open, images.paths):
        side = min(image.size)
        left, top = (image.width - side) // 2, (image.height - side) // 2
        shown = image if backbone.frame == "whole" else image.crop((left, top, left + side, top + side))
        squares.append(shown.resize((backbone.size,) * 2, resample))
    processor = hf.AutoImageProcessor.from_pretrained(backbone.name)
    return processor(squares, do_resize=False, do_center_crop=False, return_tensors="pt").pixel_values


@torch.no_grad()
def library_features(backbone, images, kind):
    model = hf.AutoModel.from_pretrained(backbone.name, **({"mask_ratio": 0.0} if kind == "mae" else {}))
    pixels = library_input(backbone, images, Image.BILINEAR if kind == "siglip" else Image.BICUBIC)
    if kind in ("siglip", "clip"):
        return model.get_image_features(pixels, interpolate_pos_encoding=True).pooler_output.numpy()
    output = model(pixels, **({"interpolate_pos_encoding": True} if kind == "vit" else {}))
    if kind in ("resnet", "mobilevit"):
        return output.pooler_output.flatten(1).numpy()
    return (output.last_hidden_state.mean(1) if kind == "ijepa" else output.last_hidden_state[:, 0]).numpy()


def exact(images, backbone):
    return extract(images, [backbone], "cpu", float32=True).read()


def cosines(first, second):
    return (unit(first) * unit(second.astype(np.float32))).sum(-1)


@pytest.mark.parametrize("size", [32, 48, 61])
@pytest.mark.parametrize("kind", ["dinov2", "vit", "resnet", "swiglu"])
def test_the_centre_square_gives_the_features_of_transformers(images, tiny, kind, size):
    backbone = replace(tiny(kind), size=size)
    np.testing.assert_allclose(
        extract(images, [backbone], "cpu").read(), library_features(backbone, images, kind), atol=2e-4
    )


@pytest.mark.parametrize(
    ("kind", "size"),
    [("siglip", 48), ("siglip", 32), ("clip", 48), ("dinov2", 32), ("mae", 48), ("ijepa", 48), ("mobilevit", 64)],
)
def test_a_model_gets_its_own_processor_and_pooling(images, tiny, kind, size):
    backbone = choose(tiny(kind).name, size)
    expected = library_features(backbone, images, kind)
    np.testing.assert_allclose(exact(images, backbone), expected, atol=2e-4)
    assert cosines(extract(images, [backbone], "cpu").read(), expected).min() > 0.998


@pytest.mark.parametrize("kind", ["vit", "resnet"])
@pytest.mark.parametrize("file", ["preprocessor_config.json", "processor_config.json"])
def test_either_file_may_hold_the_mean_and_deviation(images, tiny, tmp_path, kind, file):
    folder = shutil.copytree(tiny(kind).name, tmp_path / "mine")
    (folder / "preprocessor_config.json").unlink()
    own = IMAGENET | {"image_mean": [0.1, 0.5, 0.9], "image_std": [0.5] * 3}
    (folder / file).write_text(json.dumps(own if file.startswith("pre") else {"image_processor": own}))
    backbone = choose(str(folder), 32, "centre")
    np.testing.assert_allclose(exact(images, backbone), library_features(backbone, images, kind), atol=2e-4)
    assert np.abs(exact(images, backbone) - exact(images, tiny(kind))).max() > 0.01


@torch.no_grad()
def test_a_backbone_without_a_revision_keeps_the_plain_pooling(images, tiny):
    backbone = replace(tiny("ijepa"), size=48)
    states = hf.AutoModel.from_pretrained(backbone.name)(library_input(backbone, images)).last_hidden_state
    np.testing.assert_allclose(exact(images, backbone), states[:, 0], atol=2e-4)
    assert exact(images, tiny("clip")).shape == (3, 32)
    assert not backbones.reads_text(tiny("clip"))


@torch.no_grad()
@pytest.mark.parametrize(("kind", "length"), [("siglip", 64), ("clip", 77)])
def test_texts_are_those_of_transformers(tiny, kind, length):
    backbone, texts = choose(tiny(kind).name), ["a red bird", "Blue", "a red bird", "bird " * 99, ""]
    model, tokenizer = hf.AutoModel.from_pretrained(backbone.name), hf.AutoTokenizer.from_pretrained(backbone.name)
    tokens = tokenizer(texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt").input_ids
    expected, found = unit(model.get_text_features(tokens).pooler_output.numpy()), embed_texts(backbone, texts, "cpu")
    assert np.abs(found - expected).max() < 0.02
    assert (found @ expected.T).argmax(1).tolist() == [0, 1, 0, 3, 4]
    assert backbones.reads_text(backbone)
    assert backbones.logit_scale(backbone) == pytest.approx(model.logit_scale.exp().item())


@torch.no_grad()
def test_each_patch_is_pooled_with_its_surroundings(images, tiny):
    backbone = choose(tiny("siglip").name)
    tower = hf.AutoModel.from_pretrained(backbone.name).vision_model
    states = tower(library_input(backbone, images, Image.BILINEAR)[:1]).last_hidden_state
    patches = embed_patches(backbone, Image.open(images.paths[0]), "cpu")
    assert patches.shape == (6, 6, 32)
    bell = torch.tensor([math.exp(-(math.dist(divmod(patch, 6), (1, 2)) ** 2) / 2) for patch in range(36)])
    assert cosines(patches[1, 2], tower.head((bell / bell.sum() @ states)[:, None])[0].numpy()) > 0.999
    assert [backbones.marks_places(choose(tiny(kind).name)) for kind in ("siglip", "clip", "vit")] == [1, 0, 0]


@pytest.mark.parametrize("kind", ["dinov2", "resnet"])
def test_a_truncated_model_is_named(images, tiny, tmp_path, kind):
    weights = shutil.copytree(tiny(kind).name, tmp_path / "mine") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(AttrtoolError, match="mine"):
        exact(images, choose(str(weights.parent), 32))


def test_missing_weights_are_never_left_random(images, tiny, tmp_path):
    folder = shutil.copytree(tiny().name, tmp_path / "mine")
    config = json.loads((folder / "config.json").read_text())
    del config["out_features"], config["out_indices"], config["stage_names"]
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(AttrtoolError, match="weights lack"):
        exact(images, choose(str(folder), 32))


def test_what_is_no_image_model_is_refused(images, tiny, tmp_path):
    with pytest.raises(AttrtoolError, match="not a model of images"):
        exact(images, tiny("bert"))
    with pytest.raises(AttrtoolError, match="not a model that transformers can load"):
        exact(images, Backbone(str(tmp_path), 32))
    (tmp_path / "config.json").write_text('{"architecture": "resnet18", "pretrained_cfg": {}, "num_classes": 2}')
    with pytest.raises(AttrtoolError, match=r"timm.*\.\)$"):
        exact(images, choose(str(tmp_path)))


def test_a_folder_that_has_changed_is_refused(images, tiny, tmp_path):
    weights = shutil.copytree(tiny().name, tmp_path / "mine") / "model.safetensors"
    backbone = choose(str(weights.parent), 32)
    exact(images.take([0]), backbone)
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    with pytest.raises(AttrtoolError, match="no longer those"):
        exact(images, backbone)
    assert not backbone.fits(choose(backbone.name, 32))
    assert backbone.fits(replace(backbone, revision=""))


def test_a_cached_model_loads_without_a_request(images, monkeypatch):
    chosen = choose(DINO.name)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a request was made"))
    assert choose(DINO.name) == chosen
    assert exact(images.take([0]), chosen).shape == (1, 384)


@pytest.mark.parametrize(("name", "file"), [(hub.BACKBONES[0], "siglip2-base"), (None, "dinov2-small")])
def test_photos_match_the_stored_features(data, name, file):
    rows, stored = np.arange(0, 2040, 500), np.load(data / f"flowers/{file}.npz")
    features = extract(list_images(data / "flowers/images").take(rows), [choose(name) if name else DINO], "cpu")
    assert cosines(features.read(), stored["X"][rows]).min() > 0.995
