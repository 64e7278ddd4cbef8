"""The zero-shot and the generalised protocol, and accuracy against the length of the articles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Vector
from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.errors import AttrtoolError
from attrtool.evaluation import metrics
from attrtool.evaluation.test_set import EvaluationSet
from attrtool.model import Model
from attrtool.prediction.classifier import Classifier
from attrtool.settings.answers import Choices
from attrtool.vocabulary import extension

_CONFUSIONS, _CURVE_POINTS = 20, 100


@dataclass
class Outcomes:
    """What a classifier made of each image."""

    truth: Indices
    answers: Indices
    top1: Vector
    top5: Vector
    within_side: Vector  # top-1 among only the seen classes, or only the unseen, whichever has the true one
    margins: Vector  # the best seen logit less the best unseen one

    def accuracies(self) -> dict[str, float]:
        return {"top1": accuracy(self.top1, self.truth), "top5": accuracy(self.top5, self.truth)}


def classify(classifier: Classifier, test: EvaluationSet) -> Outcomes:
    """Score the images, a block at a time."""
    model, candidates = classifier.model, classifier.candidates
    if len(lacking := np.setdiff1d(test.truth, candidates)):
        listed = names.listed(model.classes[row] for row in lacking)
        raise AttrtoolError(f"this model classifies by its nearest shots, and has none of {listed}")
    unseen, parts = model.unseen[candidates], []
    for numbers, _, logits in classifier.run(test.data):
        truth = np.searchsorted(candidates, test.truth[numbers])
        own_side = np.where(unseen == unseen[truth, None], logits, -np.inf)
        best_seen, best_unseen = (logits[:, side].max(axis=1, initial=-1e30) for side in (~unseen, unseen))
        credits = (metrics.credit(*case) for case in ((logits, truth, 1), (logits, truth, 5), (own_side, truth, 1)))
        parts.append((candidates[truth], candidates[logits.argmax(axis=1)], *credits, best_seen - best_unseen))
    return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))


def accuracy(credits: Vector, labels: Indices) -> float:
    """Return the mean over classes, in percent."""
    return round(float(metrics.per_class(credits, labels).mean()), 2)


def figures(
    classifier: Classifier, test: EvaluationSet, outcomes: Outcomes, confusions: int | None = _CONFUSIONS
) -> dict[str, Any]:
    """Return the accuracies, with so many of the commonest `confusions`, or all."""
    classes, truth = classifier.model.classes, outcomes.truth
    by_class = zip(np.unique(truth), metrics.per_class(outcomes.top1, truth), strict=True)
    wrong = truth != outcomes.answers
    pairs = Counter(zip(truth[wrong].tolist(), outcomes.answers[wrong].tolist(), strict=True))
    return {
        **outcomes.accuracies(),
        **_names_alone(classifier, test),
        "interval": metrics.bootstrap_interval(outcomes.top1, truth, classifier.choices.seed),
        "chance": round(100 / len(classifier.candidates), 2),
        "candidates": len(classifier.candidates),
        **test.counts(truth),
        "per_class": {classes[row]: round(float(value), 2) for row, value in by_class},
        "confusions": [
            {"class": classes[row], "taken_for": classes[answer], "images": count}
            for (row, answer), count in pairs.most_common(confusions)
        ],
    }


def _names_alone(classifier: Classifier, test: EvaluationSet) -> dict[str, Any]:
    """Return what the classes' names would score with no description and no photo, if the model reads names."""
    if not (scorer := classifier.model.scorer.names_alone(classifier.model)):
        return {}
    alone = Classifier(replace(classifier.model, scorer=scorer), classifier.candidates)
    return {"names_alone": classify(alone, test).accuracies()}


def unseen_candidates(model: Model, articles: Articles | None, test: EvaluationSet) -> Indices:
    """Return the unseen classes. Given articles, only theirs and the tested ones compete (Al-Halah, table 5)."""
    if not articles:
        return np.flatnonzero(model.unseen)
    rows = np.array(names.positions((entry.name for entry in articles.classes), model.classes))
    return np.union1d(rows[model.unseen[rows]], test.truth)


def zero_shot(classifier: Classifier, test: EvaluationSet, protocol: str = "zero-shot") -> dict[str, Any]:
    """Return the accuracy on the test images, which for `zero-shot` are of unseen classes."""
    return {"protocol": protocol, **figures(classifier, test, classify(classifier, test))}


def generalized(classifier: Classifier, test: EvaluationSet) -> dict[str, Any]:
    """Return the accuracy on seen and on unseen classes when all compete."""
    sides = classifier.model.unseen
    if sides[test.truth].all():
        raise AttrtoolError("no image of a seen class was held out of training; hold some out with split-features")
    if not sides[test.truth].any():
        raise AttrtoolError("the images have no unseen class, so there is no unseen accuracy to measure")
    outcomes = classify(classifier, test)
    of_unseen = sides[outcomes.truth]
    seen, unseen = (accuracy(outcomes.top1[side], outcomes.truth[side]) for side in (~of_unseen, of_unseen))
    curve = metrics.seen_unseen_curve(outcomes.margins, outcomes.within_side, outcomes.truth, of_unseen)
    shown = np.linspace(0, len(curve[0]) - 1, _CURVE_POINTS).astype(int)
    return {
        "protocol": "generalized",
        "seen": seen,
        "unseen": unseen,
        "harmonic_mean": round(2 * seen * unseen / (seen + unseen), 2) if seen + unseen else 0.0,
        "area": round(float(np.trapezoid(*curve)) / 100, 2),
        **figures(classifier, test, outcomes),
        "curve": {
            side: values[shown].round(2).tolist() for side, values in zip(("seen", "unseen"), curve, strict=True)
        },
    }


def text_length(
    model: Model, candidates: Indices, test: EvaluationSet, lengths: Sequence[int], choices: Choices
) -> dict[str, Any]:
    """Return the zero-shot accuracy with the candidates' articles cut to each length (Al-Halah, figure 6)."""
    from attrtool.text import tfidf, tokens

    if not (text := model.associations.text):
        raise AttrtoolError("this model's attributes came from a table, so it has no articles to cut")
    if np.isin(model.shots.labels, candidates).any():
        raise AttrtoolError("text-length measures articles alone; give the model as it was before augment")
    old, results = text.descriptions, []
    # The text encoder reads only the first few words, so its views stay as they are.
    reader = replace(text.reader, max_words=0, encoder=None)
    for words in lengths:
        entries = [
            ClassArticles(
                name=model.classes[row],
                articles=[Article(text=tokens.opening(old.texts[i], words)) for i in np.flatnonzero(old.owners == row)],
            )
            for row in candidates
        ]
        embeddings = {view: rows[candidates] for view, rows in old.embeddings.items()}
        fresh = replace(tfidf.describe(reader, entries), embeddings=embeddings)
        cut = model.redescribed(
            extension.redescribed(model.associations, candidates, fresh), candidates, choices.device
        )
        for kind in ("continuous", "binary"):
            outcomes = classify(Classifier(cut, candidates, replace(choices, associations=kind)), test)
            results.append({"words": words, "associations": kind, **outcomes.accuracies()})
    return {
        "protocol": "text-length",
        "chance": round(100 / len(candidates), 2),
        **test.counts(test.truth),
        "results": results,
    }
