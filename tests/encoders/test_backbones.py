import json
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from attrtool import hub
from attrtool.arrays import unit
from attrtool.artifacts.features import Backbone
from attrtool.encoders import backbones, transformer
from attrtool.encoders.extraction import extract
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import list_images

CPU = torch.device("cpu")
DINO = Backbone("facebook/dinov2-small", 224)


def plain_features(backbone, paths, kind, mean=(0.485, 0.456, 0.406), deviation=(0.229, 0.224, 0.225)):
    from transformers import AutoModel

    model, rows = AutoModel.from_pretrained(backbone.name).eval(), []
    for path in paths:
        image = Image.open(path)
        side = min(image.size)
        left, top = (image.width - side) // 2, (image.height - side) // 2
        image = image.crop((left, top, left + side, top + side)).resize((backbone.size,) * 2, Image.BICUBIC)
        rows.append((np.asarray(image) / 255 - mean) / deviation)
    pixels = torch.tensor(np.stack(rows), dtype=torch.float32).permute(0, 3, 1, 2)
    with torch.no_grad():
        output = model(pixels, **({"interpolate_pos_encoding": True} if kind == "vit" else {}))
    return (output.pooler_output.flatten(1) if kind == "resnet" else output.last_hidden_state[:, 0]).numpy()


def cosines(first, second):
    return (unit(first) * unit(second)).sum(1)


@pytest.mark.parametrize("size", [32, 48, 61])
@pytest.mark.parametrize("kind", ["dinov2", "vit", "resnet", "swiglu"])
def test_features_are_those_of_transformers(colours, tiny, kind, size):
    backbone, images = replace(tiny(kind), size=size), list_images(colours / "colour 3")
    expected = plain_features(backbone, images.paths, kind)
    np.testing.assert_allclose(extract(images, backbone, "cpu", float32=True).read(), expected, atol=2e-4)
    assert cosines(extract(images, backbone, "cpu").read(), expected).min() > 0.999
    written_out = transformer.load(Path(backbone.name), size, CPU, torch.float32)
    assert (written_out is not None) == (kind in ("dinov2", "vit"))


def test_an_older_processor_stays_in_float32(colours, tiny, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    images = list_images(colours / "colour 3")
    expected = plain_features(tiny(), images.paths, "dinov2")
    np.testing.assert_allclose(extract(images, tiny(), "cpu").read(), expected, atol=2e-4)


def test_a_models_own_mean_and_deviation_are_used(colours, tiny, tmp_path):
    folder = shutil.copytree(tiny("vit").name, tmp_path / "vit")
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3}))
    backbone, images = Backbone(str(folder), 32), list_images(colours / "colour 3")
    expected = plain_features(backbone, images.paths, "vit", 0.5, 0.5)
    np.testing.assert_allclose(extract(images, backbone, "cpu", float32=True).read(), expected, atol=2e-4)


@pytest.mark.parametrize("kind", ["dinov2", "resnet"])
def test_a_truncated_model_is_named(tiny, tmp_path, kind):
    weights = shutil.copytree(tiny(kind).name, tmp_path / "mine") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(AttrtoolError, match="mine"):
        backbones.frozen(Backbone(str(weights.parent), 32), CPU)


def test_missing_weights_are_never_left_random(tiny, tmp_path):
    folder = shutil.copytree(tiny().name, tmp_path / "mine")
    config = json.loads((folder / "config.json").read_text())
    del config["out_features"], config["out_indices"], config["stage_names"]
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(AttrtoolError, match="weights lack"):
        backbones.frozen(Backbone(str(folder), 32), CPU)


def test_what_is_no_image_model_is_refused(tiny, tmp_path):
    with pytest.raises(AttrtoolError, match="not a model of images"):
        backbones.frozen(tiny("bert"), CPU)
    with pytest.raises(AttrtoolError, match="not a model that transformers can load"):
        backbones.frozen(Backbone(str(tmp_path), 32), CPU)


def test_a_cached_model_loads_without_a_request(monkeypatch):
    hub.model_folder(DINO.name)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a request was made"))
    assert backbones.width_of(backbones.frozen(DINO, CPU), DINO, CPU) == 384


def test_birds_match_the_stored_features(data):
    rows = np.arange(0, 6033, 300)
    images, stored = list_images(data / "cub/images").take(rows), np.load(data / "cub/dinov2-small.npz")
    features = extract(images, DINO, "cpu")
    assert cosines(features.read(), stored["X"][rows].astype(np.float32)).min() > 0.995
    assert [features.classes[label] for label in features.labels] == stored["classes"][stored["y"][rows]].tolist()
    np.testing.assert_array_equal(extract(images.take(np.array([7])), DINO, "cpu").read(), features.read([7]))
