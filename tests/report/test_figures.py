import json

import matplotlib
import pytest
from PIL import Image

from attrtool.report import figures

_STARTS = {"png": b"\x89PNG", "svg": b"<?xml", "PDF": b"%PDF"}
_ONE_CLASS = {"protocol": "zero-shot", "top1": 50.0, "chance": 100.0, "per_class": {"a $\\nope$ b\n鳥": 50.0}}
_VOCABULARY = {"protocol": "vocabulary", "attributes": 3, "classes": 2}
_UNDEFINED = {"accuracy": 100.0, "ap": None, "auc": None}


@pytest.mark.parametrize(
    ("protocol", "options", "label"),
    [
        ("zero-shot", [], "Accuracy on each of 12 classes"),
        ("few-shot", ["--shots", "0,2", "--runs", 2], "k-NN on attributes"),
        ("text-length", ["--words", "20,50"], "binary associations"),
        ("attributes", [], "AUC, mean"),
    ],
)
def test_evaluate_draws_its_result(cli, toy, tmp_path, protocol, options, label):
    cli("evaluate", protocol, toy / "model.h5", toy / "features.h5", *options, "--plot", tmp_path / "plot.svg")
    assert label in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_the_generalized_figure_names_the_harmonic_mean(cli, toy, tmp_path):
    train, test, model = (tmp_path / name for name in ("train.h5", "test.h5", "model.h5"))
    cli("split-features", toy / "features.h5", "-o", train, "--rest", test)
    cli("train-attributes", toy / "assoc.h5", train, "-o", model)
    result = json.loads(cli("evaluate", "generalized", model, test, "--plot", tmp_path / "plot.svg").stdout)
    assert f"harmonic mean {result['harmonic_mean']:.1f}" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("ending", _STARTS)
def test_the_ending_picks_the_format_and_the_bytes_repeat(cli, toy, tmp_path, ending):
    paths = [tmp_path / f"{name}.{ending}" for name in "ab"]
    for path in paths:
        cli("evaluate", "vocabulary", toy / "assoc.h5", "--plot", path)
    assert paths[0].read_bytes().startswith(_STARTS[ending])
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert sorted(tmp_path.iterdir()) == paths


@pytest.mark.filterwarnings("error")
def test_a_dollar_sign_stays_text_whatever_the_users_settings():
    with matplotlib.rc_context({"text.usetex": True}):
        assert "a $\\nope$ b 鳥" in figures.render(_ONE_CLASS, "svg").decode()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "result",
    [
        _ONE_CLASS,
        _ONE_CLASS | {"per_class": {str(number): 0.0 for number in range(5000)}},
        _VOCABULARY | {"ndcg": [0.5]},
        _VOCABULARY | {"relevance": 0.0, "junk": 0.0, "saliency": 50.0},
        {"protocol": "attributes", "images": 1, **_UNDEFINED, "per_attribute": {"red": _UNDEFINED}},
        {"protocol": "few-shot", "classes": 2, "chance": 50.0, "results": []},
    ],
)
def test_a_result_with_little_to_draw_gets_a_figure(result, tmp_path):
    figures.save_plot(result, tmp_path / "plot.png")
    with Image.open(tmp_path / "plot.png") as picture:
        assert picture.convert("L").getextrema() == (0, 255)
