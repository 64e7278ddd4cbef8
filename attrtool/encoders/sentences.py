"""Sentence embeddings of each class's name and of its article's first words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from attrtool import hub, names, progress
from attrtool.arrays import Matrix, spans, unit
from attrtool.artifacts.articles import ClassArticles
from attrtool.encoders import devices
from attrtool.encoders.linear import FrozenLinear
from attrtool.errors import AttrtoolError
from attrtool.text import tokens

_OPENING_WORDS = 20
_MOST_TOKENS = 48
_BATCH_TOKENS = 2048


def embed_classes(encoder: str, entries: Sequence[ClassArticles], device: str) -> dict[str, Matrix]:
    """Return the views `name` and `opening`, each of (classes, the encoder's width)."""
    # Asked as a caption, an encoder stresses the sense of the name that can be seen.
    captions = [f"a photo of a {entry.terms[0] if entry.terms else names.readable(entry.name)}" for entry in entries]
    openings = [" ".join(tokens.opening(entry.articles[0].text, _OPENING_WORDS).split()) for entry in entries]
    rows = embed(encoder, captions + openings, device)
    return {"name": rows[: len(entries)], "opening": rows[len(entries) :]}


def embed(encoder: str, texts: list[str], device: str) -> Matrix:
    """Return the mean of each text's token states, at unit length."""
    folder = hub.model_folder(encoder, "; or do without by --text-encoder none")
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    where = devices.resolve(device)
    try:
        numbers = AutoTokenizer.from_pretrained(folder)(texts, truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        network = AutoModel.from_pretrained(folder, dtype=torch.float32).eval().to(where)
    except (OSError, ValueError) as error:
        raise AttrtoolError(f"{encoder}: not a text encoder that transformers can load ({error})") from error
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear) and layer.bias is not None:
            layer.forward = FrozenLinear(layer.weight.data, layer.bias.data, torch.float32)  # type: ignore[assignment]

    # Texts of one length share a batch, so no time goes into padding.
    by_length: defaultdict[int, list[int]] = defaultdict(list)
    for row, text in enumerate(numbers):
        by_length[len(text)].append(row)
    batches = [rows[span] for length, rows in by_length.items() for span in spans(len(rows), _BATCH_TOKENS // length)]
    embeddings = np.empty((len(texts), network.config.hidden_size), np.float32)
    with torch.inference_mode():
        for batch in progress.track(batches, "text encoder", len(batches), "batch"):
            states = network(input_ids=torch.tensor([numbers[row] for row in batch], device=where)).last_hidden_state
            embeddings[batch] = states.mean(dim=1).cpu().numpy()
    return unit(embeddings)
