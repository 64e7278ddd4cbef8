import logging
import os

import numpy as np
import pytest
import torch

from attrtool.encoders import backbones, devices, int8
from attrtool.encoders.direct_encoder import DirectEncoder
from attrtool.encoders.library_encoder import LibraryEncoder
from attrtool.encoders.onnx_operations import OnnxNetwork
from attrtool.encoders.weights import Layer
from attrtool.errors import AttrtoolError

RANDOM = np.random.default_rng(0)


def in_8_bits(weight, tokens):
    layer = Layer(weight.shape[1], lambda: (weight, np.zeros(len(weight), np.float32)))
    return OnnxNetwork(lambda run, given: run.linear(given, layer), tokens, in_8_bits=True)(tokens)


@pytest.mark.parametrize("device", ["cpu", "cpu:0"], ids=["onnx", "torch"])  # any other name than cpu means torch
@pytest.mark.parametrize("kind", ["dinov2", "vit", "siglip"])
def test_both_libraries_give_what_transformers_gives(tiny, kind, device):
    backbone = backbones.choose(tiny(kind).name, 43)
    direct = DirectEncoder.of(backbones.files_of(backbone), backbone.size, False, device, "float32")
    library, squares = LibraryEncoder(backbone, "cpu", "float32"), RANDOM.integers(0, 256, (2, 43, 43, 3), np.uint8)
    direct.batch = 3
    np.testing.assert_allclose(direct.embed_images(squares), library.embed_images(squares), atol=1e-4)
    if kind == "siglip":
        tokens = RANDOM.integers(0, 9, (2, 64))
        np.testing.assert_allclose(direct.embed_texts(tokens), library.embed_texts(tokens), atol=1e-4)
        np.testing.assert_allclose(direct.embed_patches(squares), library.embed_patches(squares), atol=1e-4)


def test_a_variant_is_left_to_transformers(tiny):
    kinds = [type(backbones.load(tiny(kind), "cpu")) for kind in ("dinov2", "swiglu")]
    assert kinds == [DirectEncoder, LibraryEncoder]


def test_weights_in_bfloat16_are_read(tiny, tmp_path):
    import transformers as hf

    hf.AutoModel.from_pretrained(tiny().name, dtype=torch.bfloat16).save_pretrained(tmp_path, max_shard_size="30KB")
    backbone, squares = backbones.choose(str(tmp_path), 32), RANDOM.integers(0, 256, (2, 32, 32, 3), np.uint8)
    direct, library = backbones.load(backbone, "cpu", float32=True), LibraryEncoder(backbone, "cpu", "float32")
    np.testing.assert_allclose(direct.embed_images(squares), library.embed_images(squares), atol=1e-4)


def test_an_outlier_spoils_neither_its_token_nor_the_others():
    weight, tokens = RANDOM.normal(size=(64, 256)).astype("f"), RANDOM.normal(size=(1, 8, 256)).astype("f")
    weight[:, 5], tokens[0, 0, 5] = 0, 100
    exact = tokens @ weight.T
    errors = np.linalg.norm(in_8_bits(weight, tokens) - exact, axis=2) / np.linalg.norm(exact, axis=2)
    assert errors[0, 0] < 0.1  # with no rotation, rounding alone would give 0.23
    assert errors[0, 1:].max() < 0.02


@pytest.mark.parametrize("inputs", [48, 72, 13])
def test_a_layer_may_have_any_width(inputs):
    weight, tokens = RANDOM.normal(size=(5, inputs)).astype("f"), RANDOM.normal(size=(1, 8, inputs)).astype("f")
    np.testing.assert_allclose(in_8_bits(weight, tokens), tokens @ weight.T, atol=0.4)


def test_the_largest_products_do_not_overflow():
    flat = np.tile(int8.rotation(128).sum(axis=1), 4)  # all ones once it is rotated
    np.testing.assert_allclose(in_8_bits(np.stack([flat, -flat]), flat[None, None]), [[[128, -128]]], rtol=0.01)


def test_onnx_runtime_reports_to_nobody():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_gpu_without_kernels_is_passed_over(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(logging.getLogger("attrtool"), "propagate", True)
    monkeypatch.setattr(devices, "_why_unusable", devices._why_unusable.__wrapped__)
    monkeypatch.setattr(torch, "ones", fail)
    for name, answer in {"device_count": 1, "is_available": True, "get_device_name": "Tesla K80"}.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    assert devices.resolve("auto").type == "cpu"
    assert "no kernels for cuda:0, Tesla K80, so the CPU is used" in caplog.text
    with pytest.raises(AttrtoolError, match="no kernels"):
        devices.resolve("cuda")
