"""The loop that a user would write to extract features: Pillow and transformers, in float32.

Usage: plain_extraction.py IMAGES MODEL DEVICE OUT.npy
On a GPU, a DataLoader decodes on all the CPUs, into pinned memory.
"""

import os
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from transformers import AutoModel

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


class Photos:
    def __init__(self, folder):
        self.paths = sorted(Path(folder).iterdir())

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        image = Image.open(self.paths[index]).convert("RGB")
        side = min(image.size)
        left, top = (image.width - side) // 2, (image.height - side) // 2
        image = image.crop((left, top, left + side, top + side)).resize((224, 224), Image.Resampling.BICUBIC)
        return torch.from_numpy((np.asarray(image, np.float32) / 255 - MEAN) / DEVIATION).permute(2, 0, 1)


def main(folder, name, device, output):
    model = AutoModel.from_pretrained(name, dtype=torch.float32).to(device).eval()
    on_gpu = {"batch_size": 128, "num_workers": min(16, os.cpu_count()), "pin_memory": True}
    rows = []
    with torch.inference_mode():
        for pixels in DataLoader(Photos(folder), **({"batch_size": 16} if device == "cpu" else on_gpu)):
            result = model(pixel_values=pixels.to(device, non_blocking=True))
            tokens = result.last_hidden_state
            rows.append((tokens[:, 0] if tokens.ndim == 3 else result.pooler_output.flatten(1)).cpu())
    np.save(output, torch.cat(rows).numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])
