import logging
from dataclasses import replace

import numpy as np
import pytest
import torch

from attrtool.arrays import unit
from attrtool.encoders import devices
from attrtool.encoders.extraction import extract
from attrtool.encoders.sentences import embed
from attrtool.errors import AttrtoolError, Interrupted
from attrtool.inputs.images import list_images
from attrtool.methods.al_halah.joint import optimize
from attrtool.methods.al_halah.networks import fit_network
from attrtool.settings.training import NetworkSettings
from tests.encoders.builders import assert_same_network, linear_world, probabilities, save_backbone, signalling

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


@pytest.mark.parametrize("kind", ["dinov2", "vit", "resnet", "swiglu"])
def test_features_match_the_cpus_whatever_the_batch(colours, tiny, kind):
    images = list_images(colours)
    many = np.random.default_rng(0).integers(0, 48, 1000)
    on_gpu = extract(images, [tiny(kind)], "cuda").read()
    assert (unit(on_gpu) * unit(extract(images, [tiny(kind)], "cpu", float32=True).read())).sum(1).min() > 0.9999
    np.testing.assert_array_equal(extract(images.take(many), [tiny(kind)], "cuda").read(), on_gpu[many])


def test_text_embeddings_match_the_cpus(tmp_path):
    import transformers as hf

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "red", "blue", "bird"]
    hf.BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(tmp_path)
    folder, texts = str(save_backbone(tmp_path, "bert")), ["a red bird", "a blue bird", "bird"]
    on_gpu, on_cpu = (embed(folder, texts, device) for device in ("cuda", "cpu"))
    assert np.abs(on_cpu[0] - on_cpu[1]).max() > 1e-2
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-5)


def test_extraction_goes_on_in_smaller_batches(colours, tiny, allow, caplog):
    images, backbone = list_images(colours), replace(tiny(), size=448)
    roomy = extract(images, [backbone], "cuda").read()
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
