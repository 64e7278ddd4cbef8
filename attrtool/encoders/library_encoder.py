"""The encoder of any backbone that transformers can load."""

import math

import torch
from torch import Tensor, nn

from attrtool.arrays import Array, Indices, Matrix
from attrtool.artifacts.features import Backbone
from attrtool.encoders import backbones, devices, pretrained
from attrtool.encoders.inference import FixedBatches, batch_size
from attrtool.encoders.transformer import surroundings


class LibraryEncoder:
    """An `Encoder` that runs transformers' own layers: in float32, or with products in float16 on a GPU."""

    def __init__(self, backbone: Backbone, device: str, precision: str) -> None:
        files, plain = backbones.files_of(backbone), backbones.is_plain(backbone)
        self.device, self.batch = device, batch_size(device, backbone.size)
        self._half = precision == "float16"
        self._model = pretrained.read_model(files)
        self._vision = pretrained.Pretrained.of(self._model, files, plain=plain)
        self._projection = nn.Identity() if plain else getattr(self._model, "visual_projection", nn.Identity())
        with devices.fitting_in(torch.device(device)):
            nn.ModuleList([self._vision, self._model]).to(self.device)
            self.width = pretrained.width_of(self._images, backbone, torch.device(device))
        self._run_images = FixedBatches(self._images, self.device, self.batch)
        self._run_texts = FixedBatches(self._texts, self.device, self.batch)

    def embed_images(self, squares: Array) -> Matrix:
        return self._run_images(squares)

    def embed_patches(self, squares: Array) -> Array:
        return FixedBatches(self._patches, self.device, 1)(squares)

    def embed_texts(self, tokens: Indices) -> Matrix:
        return self._run_texts(tokens)

    def _images(self, pixels: Tensor) -> Tensor:
        with torch.autocast("cuda", torch.float16, enabled=self._half):
            return torch.as_tensor(self._projection(self._vision(pixels)))

    def _patches(self, pixels: Tensor) -> Tensor:
        states = self._vision.output(pixels).last_hidden_state
        states = states.new_tensor(surroundings(math.isqrt(states.shape[1]))) @ states
        return torch.as_tensor(self._vision.model.head(states.flatten(0, 1)[:, None])).view_as(states)

    def _texts(self, tokens: Tensor) -> Tensor:
        with torch.autocast("cuda", torch.float16, enabled=self._half):
            return torch.as_tensor(self._model.get_text_features(input_ids=tokens).pooler_output)
