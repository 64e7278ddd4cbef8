"""Small models, pictures and features for the tests of networks."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import FeatureMatrix, Features

ROOT = Path(__file__).parents[2]
SIZE = 32
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "red", "blue", "bird"]
IMAGENET = {
    "image_processor_type": "ViTImageProcessor",
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
    "resample": 3,
}
PROCESSORS = {
    "siglip": {"image_processor_type": "SiglipImageProcessor", "image_mean": 0.5, "image_std": 0.5, "resample": 2},
    "clip": {"image_processor_type": "CLIPImageProcessor"},
    "mobilevit": {"image_processor_type": "MobileViTImageProcessor"},
}


def save_backbone(folder, kind):
    """Save a tiny model of a real architecture. Every weight is random, so that no layer is an identity."""
    import torch
    import transformers as hf

    layers = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    shape = layers | {"patch_size": 8, "image_size": 48}
    reading = layers | {"vocab_size": len(WORDS), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
    torch.manual_seed(0)
    model = {
        "dinov2": lambda: hf.Dinov2Model(hf.Dinov2Config(**shape)),
        "swiglu": lambda: hf.Dinov2Model(hf.Dinov2Config(**shape, use_swiglu_ffn=True)),
        "vit": lambda: hf.ViTForImageClassification(hf.ViTConfig(**shape)),
        "mae": lambda: hf.ViTMAEModel(hf.ViTMAEConfig(**shape)),
        "ijepa": lambda: hf.IJepaModel(hf.IJepaConfig(**shape)),
        "mobilevit": lambda: hf.MobileViTModel(
            hf.MobileViTConfig(hidden_sizes=[8] * 3, neck_hidden_sizes=[8] * 7, initializer_range=0.3)
        ),
        "resnet": lambda: hf.ResNetForImageClassification(
            hf.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1], layer_type="basic")
        ),
        "siglip": lambda: hf.SiglipModel(hf.SiglipConfig(text_config=reading, vision_config=shape)),
        "clip": lambda: hf.CLIPModel(hf.CLIPConfig(text_config=reading, vision_config=shape, projection_dim=16)),
        "bert": lambda: hf.BertModel(hf.BertConfig(**reading)),
    }[kind]()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.05 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    if kind in ("siglip", "clip", "bert"):
        hf.BertTokenizer(vocab={word: number for number, word in enumerate(WORDS)}).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PROCESSORS.get(kind, IMAGENET)))
    return folder


def draw_colours(folder, each=6):
    """Draw eight classes of noisy pictures, one for each corner of the colour cube. Return their associations."""
    random = np.random.default_rng(0)
    present = (np.arange(8)[:, None] >> np.arange(3) & 1).astype(bool)
    classes = [f"colour {number}" for number in range(8)]
    for name, channels in zip(classes, present, strict=True):
        (folder / name).mkdir(parents=True)
        for number in range(each):
            noise = random.normal(60 + 130 * channels, 30, (*random.integers(30, 50, 2), 3))
            Image.fromarray(noise.clip(0, 255).astype(np.uint8)).save(folder / name / f"{number:02}.png")
    return table(classes, present, unseen=[7])


def table(classes, present, unseen=()):
    weights = present * np.random.default_rng(0).uniform(0.1, 1, present.shape).astype(np.float32)
    return Associations(
        classes=list(classes),
        attributes=[f"attribute {number}" for number in range(present.shape[1])],
        unseen=np.isin(np.arange(len(classes)), unseen),
        weights=weights,
        present=present,
    )


def linear_world(classes=12, attributes=10, each=10):
    """Return associations, and features that are the sum of a direction an attribute. The last class is unseen."""
    random = np.random.default_rng(0)
    present = random.random((classes, attributes)) < 0.4
    labels = np.repeat(np.arange(classes), each)
    values = present[labels] @ random.normal(size=(attributes, 24)) + 0.3 * random.normal(size=(len(labels), 24))
    associations = table([f"class {number:02}" for number in range(classes)], present, unseen=[classes - 1])
    return associations, Features(
        matrices=[FeatureMatrix(values.astype(np.float32))], labels=labels, classes=associations.classes
    )


def signalling(function, call, number=signal.SIGTERM):
    """Return `function`, changed to send this process a signal during one of its calls."""
    calls = iter(range(1, 10**9))

    def wrapper(*arguments, **options):
        if next(calls) == call:
            os.kill(os.getpid(), number)
        return function(*arguments, **options)

    return wrapper


def killed_command(owner, method, call):
    """Return the start of a command line: attrtool saving all the time, and killed in a call of `owner.method`."""
    script = f"""
import pkgutil, signal
from attrtool.cli import main
from attrtool.encoders import cache, checkpoints
from tests.encoders.builders import signalling
cache.SECONDS_BETWEEN_WRITES = checkpoints.SECONDS_BETWEEN = 0
owner = pkgutil.resolve_name({owner!r})
owner.{method} = signalling(owner.{method}, {call}, signal.SIGKILL)
main()
"""
    return [sys.executable, "-c", script]


def run_killed(owner, method, call, *arguments):
    """Run that command to its death."""
    done = subprocess.run([*killed_command(owner, method, call), *map(str, arguments)], cwd=ROOT, capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr


def assert_same_network(first, second, tolerance=0):
    assert first.weights.keys() == second.weights.keys()
    for name, weight in first.weights.items():
        np.testing.assert_allclose(weight, second.weights[name], rtol=0, atol=tolerance, err_msg=name)


def probabilities(network, data, device="cpu"):
    from attrtool.methods.al_halah.networks import on_images, on_rows

    return on_images(network, data, device).read() if network.reads_pixels else on_rows(network, device)(data.read())
