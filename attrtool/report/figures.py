"""One figure for the result of each protocol of `evaluate`."""

import io
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from attrtool import files, names

Figures = dict[str, Any]

_COLOURS = ("#1f6f8b", "#d9772b", "#5b8c3e", "#8d5fa8", "#b5443c", "#7a6a53", "#d081ae", "#3aa6a0")
_GREY, _INK = "#7b858f", "#1d2730"
_STYLE = {
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "font.size": 10,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "grid.color": "#e6e9ec",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "attrtool",
}
_NO_DATE: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_NAMED_BARS, _LABEL_WIDTH = 25, 28
_BASELINES = ("features", "attributes")


def save_plot(figures: Figures, path: Path) -> None:
    """Write the figure of an evaluation as PNG, SVG or PDF, by the path's ending."""
    data = render(figures, path.suffix.lower().removeprefix("."))
    with files.writing(path) as stream:
        stream.write(data)


def render(figures: Figures, form: str) -> bytes:
    """Return the figure of an evaluation as the bytes of a `png`, `svg` or `pdf` file."""
    stream = io.BytesIO()
    # From the defaults, since a user's matplotlibrc may send all text through TeX.
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(5.2, 3.7), layout="constrained")
        axes = figure.add_subplot()
        _DRAWINGS[figures["protocol"]](axes, figures)
        if labels := axes.get_legend_handles_labels()[1]:
            columns = 3 if len(labels) == 3 and len("".join(labels)) < 52 else 2
            figure.set_figheight(3.5 + 0.2 * -(-len(labels) // columns))
            figure.legend(loc="outside lower center", ncols=columns, columnspacing=1.2)
        figure.savefig(stream, format=form, dpi=200, metadata=_NO_DATE.get(form))
    return stream.getvalue()


def _zero_shot(axes: Axes, figures: Figures) -> None:
    ranked = sorted(figures["per_class"].items(), key=lambda pair: -pair[1])
    named = len(ranked) <= _NAMED_BARS
    if named:
        _bars(axes, [(names.readable(name), value) for name, value in ranked])
        axes.set(xlim=(0, 100), xlabel="top-1 accuracy (%)")
    else:
        axes.stairs([value for _, value in ranked], fill=True, alpha=0.75)
        axes.set(xlim=(0, len(ranked)), ylim=(0, 100), xlabel="classes, the best first", ylabel="top-1 accuracy (%)")
    line = axes.axvline if named else axes.axhline
    line(figures["top1"], color=_COLOURS[1], label=f"mean, {figures['top1']:.1f}%")
    _chance(line, figures)
    axes.set_title(f"Accuracy on each of {len(ranked):,} classes")


def _generalized(axes: Axes, figures: Figures) -> None:
    seen, unseen = figures["curve"]["seen"], figures["curve"]["unseen"]
    axes.plot(seen, unseen, label=f"any prior (area {figures['area']:.1f})", clip_on=False)
    axes.fill_between(seen, unseen, alpha=0.1)
    point = f"as evaluated (harmonic mean {figures['harmonic_mean']:.1f})"
    axes.plot(figures["seen"], figures["unseen"], "o", markersize=8, label=point, clip_on=False)
    axes.set(xlim=(0, 100), ylim=(0, 100), xlabel="top-1 on seen classes (%)", ylabel="top-1 on unseen classes (%)")
    axes.set_title(f"Seen against unseen accuracy, among {figures['candidates']:,} classes")


def _few_shot(axes: Axes, figures: Figures) -> None:
    curves = defaultdict(list)
    for row in figures["results"]:
        curves[row["method"], row["dims"]].append((row["shots"], row["top1"], row["deviation"]))
    # The two autoencoders of one size share a colour, and the baselines are grey.
    sizes = list(dict.fromkeys(dims for method, dims in curves if method not in _BASELINES))
    for (method, dims), points in curves.items():
        shots, means, deviations = zip(*sorted(points), strict=True)
        line = {"features": "s:", "attributes": "^:", "unsupervised": "o--"}.get(method, "o-")
        colour = _GREY if method in _BASELINES else f"C{sizes.index(dims)}"
        label = f"k-NN on {method}" if method in _BASELINES else f"{method}, {dims} dims" if dims else method
        axes.errorbar(shots, means, deviations, fmt=line, color=colour, capsize=2, elinewidth=0.8, label=label)
    _accuracy_against(axes, figures, "shots", "shots a class")
    axes.set_title(f"Learning {figures['classes']:,} classes from a few shots")


def _text_length(axes: Axes, figures: Figures) -> None:
    for kind in dict.fromkeys(row["associations"] for row in figures["results"]):
        points = sorted((row["words"], row["top1"]) for row in figures["results"] if row["associations"] == kind)
        axes.plot(*zip(*points, strict=True), "o-", label=f"{kind} associations", clip_on=False)
    _accuracy_against(axes, figures, "words", "words of each article")
    axes.set_title(f"Zero-shot accuracy by length of article, {figures['classes']:,} classes")


def _attributes(axes: Axes, figures: Figures) -> None:
    for key, label in (("auc", "AUC"), ("ap", "AP"), ("accuracy", "accuracy")):
        values = sorted((own[key] for own in figures["per_attribute"].values() if own[key] is not None), reverse=True)
        if values:
            marker = "o" if len(values) <= 40 else ""
            label = f"{label}, mean {figures[key]:.1f}"
            axes.plot(range(1, len(values) + 1), values, marker=marker, label=label, clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(ylim=(0, 100), xlabel="attributes, the best first for each measure", ylabel="%")
    axes.set_title(f"Prediction of {len(figures['per_attribute']):,} attributes on {figures['images']:,} images")


def _vocabulary(axes: Axes, figures: Figures) -> None:
    subject = f"{figures['attributes']:,} attributes"
    if ndcg := figures.get("ndcg"):
        depths = range(1, len(ndcg) + 1)
        axes.plot(depths, ndcg, "o-", clip_on=False)
        axes.set(xticks=depths, ylim=(0, 1), xlabel="k, the nearest classes", ylabel="nDCG at k")
        axes.set_title(f"Agreement of {subject} with the hierarchy")
        return
    judged = "saliency" in figures
    keys = ("relevance", "junk", "saliency") if judged else ("classes_per_attribute", "attributes_per_class")
    _bars(axes, [(key.replace("_", " "), figures[key]) for key in keys], labelled=True)
    axes.set(xlabel="%" if judged else "mean number")
    axes.set_title(f"Judgements of {subject}" if judged else f"{subject}, {figures['classes']:,} classes")


def _bars(axes: Axes, bars: Sequence[tuple[str, float]], labelled: bool = False) -> None:
    drawn = axes.barh(range(len(bars)), [value for _, value in bars], height=0.65)
    axes.set_yticks(range(len(bars)), [_label(name) for name, _ in bars], fontsize=9 if len(bars) <= 16 else 7)
    room = max(0.6, (5 - len(bars)) / 2)  # so that a lone bar doesn't fill the figure
    axes.set_ylim(len(bars) - 1 + room, -room)
    axes.grid(False, axis="y")
    if labelled:
        axes.bar_label(drawn, fmt="%.1f", padding=3, color=_INK)
        axes.margins(x=0.12)


def _label(name: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in name)
    return text if len(text) <= _LABEL_WIDTH else text[: _LABEL_WIDTH - 1] + "…"


def _accuracy_against(axes: Axes, figures: Figures, key: str, label: str) -> None:
    low, high = axes.get_ylim()
    if low - figures["chance"] > 2 * (high - low) > 0:  # down to chance, the curves could not be told apart
        axes.plot([], [], " ", label=f"chance, {figures['chance']:.3g}%, is below")
        axes.set_ylim(min(low, high - 10), min(high + 1, 100.5))
    else:
        _chance(axes.axhline, figures)
        axes.set_ylim(0, min(102, 1.1 * axes.get_ylim()[1]))
    steps = sorted({row[key] for row in figures["results"]})
    if len(steps) <= 2:
        axes.set_xticks(steps)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel=label, ylabel="top-1 accuracy (%)")


def _chance(line: Callable[..., Any], figures: Figures) -> None:
    line(figures["chance"], color=_INK, linestyle="--", linewidth=1, label=f"chance, {figures['chance']:.3g}%")


_DRAWINGS = {
    "zero-shot": _zero_shot,
    "accuracy": _zero_shot,
    "generalized": _generalized,
    "few-shot": _few_shot,
    "attributes": _attributes,
    "text-length": _text_length,
    "vocabulary": _vocabulary,
}
