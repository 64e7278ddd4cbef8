import json
import shutil

import numpy as np
import pytest
import torch
import transformers as hf
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

from attrtool.arrays import unit
from attrtool.encoders.sentences import embed, revision_of
from attrtool.errors import AttrtoolError

TEXTS = ["a red bird", "bird", "a blue bird a red bird"]


@pytest.fixture
def elaborate(tiny, tmp_path):
    """An encoder with a prefix, that pools by its class token, and ends in a dense layer."""
    modules = [Transformer(tiny("bert").name), Pooling(32, "cls"), Dense(32, 5)]
    model = SentenceTransformer(modules=modules, prompts={"one": "blue "}, default_prompt_name="one", device="cpu")
    model.save(str(tmp_path / "mine"), create_model_card=False)
    return model, tmp_path / "mine"


def embedded(folder):
    return embed(str(folder), TEXTS, "cpu", revision_of(str(folder)))


def test_texts_are_embedded_as_sentence_transformers_would(elaborate):
    model, folder = elaborate
    np.testing.assert_allclose(embedded(folder), unit(model.encode(TEXTS)), atol=1e-5)


@torch.no_grad()
def test_an_encoder_without_a_revision_keeps_the_mean_of_its_tokens(elaborate):
    _, folder = elaborate
    network, tokenizer = hf.AutoModel.from_pretrained(folder), hf.AutoTokenizer.from_pretrained(folder)
    means = [network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0) for text in TEXTS]
    np.testing.assert_allclose(embed(str(folder), TEXTS, "cpu"), unit(np.stack(means)), atol=1e-5)


def test_a_pickle_is_never_loaded(elaborate):
    model, folder = elaborate
    (folder / "2_Dense/model.safetensors").unlink()
    torch.save(model[2].state_dict(), folder / "2_Dense/pytorch_model.bin")
    with pytest.raises(AttrtoolError, match="a pickle"):
        embedded(folder)


@pytest.mark.parametrize("revision", [True, False])
def test_a_models_own_code_is_never_run_or_offered(elaborate, tmp_path, monkeypatch, revision):
    _, folder = elaborate
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(own))
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("it offered to run the code"))
    with pytest.raises(AttrtoolError, match="not a model that transformers can load"):
        embedded(folder) if revision else embed(str(folder), TEXTS, "cpu")
    assert not (tmp_path / "ran").exists()


def test_an_encoder_without_its_tokenizer_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert").name, tmp_path / "mine", ignore=shutil.ignore_patterns("tok*", "vocab*"))
    with pytest.raises(AttrtoolError, match="tokenizer"):
        embedded(folder)
