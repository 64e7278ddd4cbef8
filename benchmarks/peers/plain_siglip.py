"""The script that a user would write around SigLIP: each photo goes to the class whose name it is nearest to.

Usage: plain_siglip.py PHOTOS NOTES MODEL DEVICE DTYPE OUT.npz
Only the names of the files in NOTES are read. On a GPU, a DataLoader decodes on all the CPUs, into pinned memory.
"""

import os
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer


class Photos:
    def __init__(self, folder):
        self.paths = sorted(Path(folder).iterdir())

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        image = Image.open(self.paths[index]).convert("RGB").resize((224, 224), Image.Resampling.BILINEAR)
        return torch.from_numpy(np.asarray(image, np.float32) / 127.5 - 1).permute(2, 0, 1)


@torch.inference_mode()
def main(photos, notes, name, device, dtype, output):
    model, tokenizer = AutoModel.from_pretrained(name, dtype=dtype).to(device), AutoTokenizer.from_pretrained(name)
    prompts = [f"this is a photo of a {note.stem.replace('_', ' ').lower()}." for note in sorted(Path(notes).iterdir())]
    tokens = tokenizer(prompts, padding="max_length", max_length=64, truncation=True, return_tensors="pt").input_ids
    texts = torch.cat([model.get_text_features(some.to(device)).pooler_output for some in tokens.split(32)])
    on_gpu = {"batch_size": 128, "num_workers": min(16, os.cpu_count()), "pin_memory": True}
    batches = DataLoader(Photos(photos), **({"batch_size": 16} if device == "cpu" else on_gpu))
    pixels = (batch.to(device, non_blocking=True).to(model.dtype) for batch in batches)
    rows = torch.cat([model.get_image_features(some).pooler_output for some in pixels])
    answers = (rows @ torch.nn.functional.normalize(texts).T).argmax(1)
    np.savez(output, answers=answers.cpu(), photos=rows.float().cpu(), texts=texts.float().cpu())


if __name__ == "__main__":
    main(*sys.argv[1:])
