import logging
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from attrtool.arrays import unit
from attrtool.encoders import cache, devices
from attrtool.encoders.backbones import choose, frame_of
from attrtool.encoders.extraction import embed_patches, extract
from attrtool.encoders.library_encoder import LibraryEncoder
from attrtool.encoders.sentences import embed
from attrtool.encoders.texts import _tokenizer, embed_texts
from attrtool.errors import AttrtoolError, Interrupted
from attrtool.inputs.images import list_images
from attrtool.methods.al_halah.joint import optimize
from attrtool.methods.al_halah.networks import fit_network
from attrtool.settings.training import NetworkSettings
from tests.encoders.builders import assert_same_network, linear_world, probabilities, signalling

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SETTINGS = NetworkSettings(epochs=30, batch_size=16, hidden=64, device="cuda")
CHANNELS = (np.arange(8)[:, None] >> np.arange(3) & 1).astype(bool)


@pytest.fixture
def allow(caplog, monkeypatch):
    """Limit how many more megabytes this process may take of the GPU."""
    monkeypatch.setattr(logging.getLogger("attrtool"), "propagate", True)

    def limit(megabytes):
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + megabytes * 2**20
        torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.get_device_properties(0).total_memory)

    yield limit
    torch.cuda.set_per_process_memory_fraction(1.0)


def pixel_settings(tiny, kind):
    if kind == "alexnet":
        return replace(SETTINGS, network="alexnet", size=64)
    return replace(SETTINGS, fine_tune=True, backbone=(tiny(kind).name,), size=tiny().size)


def test_auto_takes_the_gpu():
    assert devices.resolve("auto") == devices.resolve("cuda") == torch.device("cuda", 0)


@pytest.mark.parametrize("kind", ["dinov2", "vit", "siglip", "clip", "resnet", "swiglu"])
def test_features_match_the_cpus_whatever_the_batch(colours, tiny, kind):
    for number in range(300):  # enough distinct files for several batches, and so for the decoding processes
        photo = (colours / f"colour {number % 8}/00.png").read_bytes()
        (colours / f"colour {number % 8}/copy {number:03}.png").write_bytes(photo + bytes(number + 1))
    images, backbone, few = list_images(colours), choose(tiny(kind).name, 32), np.array([300, 7, 150])
    squares = np.stack([frame_of(backbone).cut(Image.open(path)) for path in images.paths])
    on_cpu = LibraryEncoder(backbone, "cpu", "float32").embed_images(squares)
    on_gpu = extract(images, [backbone], "cuda").read()
    assert (unit(on_gpu) * unit(on_cpu)).sum(1).min() > 0.9999
    np.testing.assert_allclose(extract(images, [backbone], "cuda", float32=True).read(), on_cpu, atol=0.01)
    cache.clear()
    np.testing.assert_array_equal(extract(images.take(few), [backbone], "cuda").read(), on_gpu[few])


@pytest.mark.parametrize("kind", ["siglip", "clip"])
def test_captions_match_the_cpus(tiny, kind):
    backbone, texts = choose(tiny(kind).name), ["a red bird", "blue", "bird " * 99]
    tokens = np.array([text.ids for text in _tokenizer(backbone).encode_batch(texts)])
    on_cpu = unit(LibraryEncoder(backbone, "cpu", "float32").embed_texts(tokens))
    assert np.abs(on_cpu[0] - on_cpu[1]).max() > 0.01
    np.testing.assert_allclose(embed_texts(backbone, texts, "cuda"), on_cpu, atol=0.003)


def test_patches_match_the_cpus(colours, tiny):
    backbone, picture = choose(tiny("siglip").name), Image.open(colours / "colour 3/00.png")
    on_cpu = LibraryEncoder(backbone, "cpu", "float32").embed_patches(frame_of(backbone).cut(picture)[None])
    np.testing.assert_allclose(embed_patches(backbone, picture, "cuda").reshape(36, -1), unit(on_cpu[0]), atol=0.003)


def test_sentences_match_the_cpus(tiny):
    texts = ["a red bird", "a blue bird", "bird"]
    on_gpu = embed(tiny("bert").name, texts, "cuda")
    cache.clear()
    assert np.abs(on_gpu[0] - on_gpu[1]).max() > 1e-2
    np.testing.assert_allclose(on_gpu, embed(tiny("bert").name, texts, "cpu"), atol=1e-5)


def test_extraction_goes_on_in_smaller_batches(colours, tiny, allow, caplog):
    images, backbone = list_images(colours), replace(tiny(), size=448)
    roomy = extract(images, [backbone], "cuda").read()
    cache.clear()
    allow(45)
    np.testing.assert_allclose(extract(images, [backbone], "cuda").read(), roomy, atol=0.02)
    assert "out of memory" in caplog.text


@pytest.mark.parametrize("kind", ["alexnet", "resnet", "dinov2"])
def test_a_network_trained_on_the_gpu_runs_on_the_cpu(colours, tiny, kind):
    images = list_images(colours)
    network = fit_network(images, images.labels, CHANNELS, None, pixel_settings(tiny, kind))
    on_cpu = probabilities(network, images, "cpu")
    assert ((on_cpu > 0.5) == CHANNELS[images.labels]).mean() > 0.9
    np.testing.assert_allclose(probabilities(network, images, "cuda"), on_cpu, atol=0.01)


@pytest.mark.parametrize("kind", ["alexnet", "resnet", "dinov2"])
def test_training_resumes_to_the_same_result(colours, tiny, kind, tmp_path, monkeypatch):
    images, settings = list_images(colours), replace(pixel_settings(tiny, kind), epochs=3)
    whole = fit_network(images, images.labels, CHANNELS, None, settings)
    settings = replace(settings, checkpoint=tmp_path / "resume")
    monkeypatch.setattr(torch.optim.AdamW, "step", signalling(torch.optim.AdamW.step, 4))
    with pytest.raises(Interrupted):
        fit_network(images, images.labels, CHANNELS, None, settings)
    assert_same_network(fit_network(images, images.labels, CHANNELS, None, settings), whole)


def test_the_joint_model_matches_the_cpus():
    associations, features = linear_world()
    on_gpu, on_cpu = (
        optimize(associations, features, features.labels, replace(SETTINGS, epochs=3, device=device))
        for device in ("cuda", "cpu")
    )
    assert_same_network(on_gpu.joint, on_cpu.joint, 1e-4)


def test_training_goes_on_in_pieces_or_says_why_not(colours, allow, caplog):
    images = list_images(colours).take(np.arange(256) % 48)
    settings = replace(SETTINGS, network="alexnet", size=224, batch_size=256, epochs=2)
    roomy = probabilities(fit_network(images, images.labels, CHANNELS, None, settings), images, "cuda")
    allow(400)
    cramped = fit_network(images, images.labels, CHANNELS, None, settings)
    assert "out of memory" in caplog.text
    np.testing.assert_allclose(probabilities(cramped, images, "cuda"), roomy, atol=0.05)
    with pytest.raises(AttrtoolError, match="does not fit"):
        fit_network(images, images.labels, CHANNELS, None, replace(settings, hidden=8192))
