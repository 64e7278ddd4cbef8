"""Models, photos and notes that cost as much time as real ones, for timings on a machine with no network."""

import json
import string

import numpy as np
from PIL import Image

_COLOURS = "red green blue yellow black white brown orange grey purple pink olive golden silver crimson".split()
_PARTS = "crown wings tail breast bill legs throat belly".split()


def save_encoders(folder):
    """Save SigLIP 2 base and DINOv2 small with random weights, and return their folders."""
    import torch
    import transformers as hf

    torch.manual_seed(0)
    siglip, dino = folder / "siglip", folder / "dino"
    hf.SiglipModel(hf.SiglipConfig(text_config={"vocab_size": 256_000})).save_pretrained(siglip)
    hf.Dinov2Model(hf.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)).save_pretrained(dino)
    letters = [*string.ascii_lowercase, *string.digits]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    hf.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(siglip)
    (siglip / "preprocessor_config.json").write_text(json.dumps({"image_mean": 0.5, "image_std": 0.5, "resample": 2}))
    imagenet = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225], "resample": 3}
    (dino / "preprocessor_config.json").write_text(json.dumps(imagenet))
    return str(siglip), str(dino)


def draw_photos(folder, count=2000):
    """Draw JPEG files of 256 pixels a side, of blotches with noise, and return their paths."""
    random = np.random.default_rng(0)
    folder.mkdir()
    for number in range(count):
        blotches = Image.fromarray(random.integers(0, 256, (6, 6, 3), np.uint8)).resize((256, 256))
        pixels = np.asarray(blotches).clip(0, 231) + random.integers(0, 24, (256, 256, 1), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number:05}.jpg", quality=85)
    return sorted(folder.iterdir())


def write_notes(folder):
    """Write a note of eight sentences on each of 15 birds, and return the folder."""
    random = np.random.default_rng(0)
    folder.mkdir()
    for colour in _COLOURS:
        looks = (f"It has {random.choice(_COLOURS)} spots on the {part}." for part in _PARTS)
        (folder / f"{colour} finch.txt").write_text(" ".join(looks))
    return folder
