import random
from functools import cache

import numpy as np
import pytest

from attrtool import api, limits
from attrtool.pipeline import demo_data
from tests import builders

CREATURES = demo_data.creatures(24, random.Random(0))
NAMES = [creature.name for creature in CREATURES]
TESTS = 20  # rows of each class that are never trained on


@cache
def rows_of(seed, width=200, noise=1.6):
    """Return (classes, images, width): wider than a small job has images, and with much that no text says."""
    rows = builders.trait_features(CREATURES, 2 * TESTS, seed, width, noise, own=0.6)[0]
    return rows.reshape(len(CREATURES), -1, width) + np.random.default_rng(seed).normal(size=width).astype(np.float32)


@cache
def associations_of(classes, unseen):
    texts = {creature.name: demo_data.article(creature, random.Random(0)) for creature in CREATURES[:classes]}
    return api.mine(api.articles(texts), unseen, text_encoder="none")


def photos(rows, counts):
    labels = np.repeat(NAMES[: len(counts)], counts).tolist()
    return api.features(np.concatenate([own[TESTS:][:count] for own, count in zip(rows, counts, strict=False)]), labels)


def trained(rows, counts):
    unseen = tuple(name for name, count in zip(NAMES, counts, strict=False) if not count)
    return api.train(associations_of(len(counts), unseen), photos(rows, counts))


def outcomes(model, rows, classes, **options):
    """Return whether each test row of these classes is named rightly, its score and its chance of being unknown."""
    records = list(api.predict(model, api.features(rows[classes, :TESTS].reshape(-1, rows.shape[2])), **options))
    best, truth = [record["classes"][0] for record in records], np.repeat(np.array(NAMES)[classes], TESTS)
    right = np.array([entry["name"] for entry in best]) == truth
    return right, np.array([entry["score"] for entry in best]), np.array([record["unknown"] for record in records])


@pytest.mark.parametrize("classes", [1, 2, 3, 5])
@pytest.mark.parametrize("seed", range(6))
def test_any_tiny_job_names_its_own_photos_or_says_what_it_lacks(classes, seed):
    counts = np.random.default_rng([classes, seed]).integers(0, 3, classes).tolist() if seed > 2 else [seed] * classes
    rows, given = rows_of(seed % 2), sum(map(bool, counts))
    if given < 2:
        unseen = tuple(name for name, count in zip(NAMES, counts, strict=False) if not count)
        with pytest.raises(api.AttrtoolError, match=r"at least (2|two)"):
            api.train(associations_of(classes, unseen), photos(rows, counts) if given else api.features(rows[0]))
        return
    own = photos(rows, counts)
    for record, label in zip(api.predict(trained(rows, counts), own, explain=True), own.labels, strict=True):
        best = record["classes"][0]
        assert best["name"] == own.classes[label]
        assert sum(entry["score"] for entry in record["classes"]) == pytest.approx(1, abs=1e-4)
        terms = [reason["contribution"] for reason in best["because"]] + list(best["other"].values())
        assert sum(terms) == pytest.approx(best["logit"], abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 12])
def test_classes_with_photos_do_not_lose_to_those_without(count):
    rows, seen = rows_of(0), np.arange(8)
    model = trained(rows, [count] * 8 + [0] * 4)
    assert outcomes(model, rows, seen)[0].mean() > 0.8 * outcomes(model, rows, seen, among="seen")[0].mean() > 0.7


@pytest.mark.parametrize("as_shot", [False, True])
def test_one_photo_helps_a_class_among_others_that_have_many(as_shot):
    rows, last = rows_of(1), np.array([8])
    before = trained(rows, [12] * 8 + [0] * 4)
    after = api.augment(before, photos(rows, [0] * 8 + [1])) if as_shot else trained(rows, [12] * 8 + [1, 0, 0, 0])
    assert outcomes(after, rows, last)[0].mean() >= max(outcomes(before, rows, last)[0].mean(), 0.8)


@pytest.mark.parametrize("noise", [1.6, 6.0])
def test_a_small_job_s_scores_say_how_often_it_is_right(noise):
    jobs = [rows_of(seed, noise=noise) for seed in range(3)]
    right, scores, _ = np.hstack([outcomes(trained(rows, [20] * 5 + [0] * 5), rows, np.arange(10)) for rows in jobs])
    assert scores.mean() == pytest.approx(right.mean(), abs=0.1)


def test_a_transductive_batch_of_unseen_classes_is_not_given_to_the_seen_ones():
    rows, seen, unseen = rows_of(0, noise=3.5), np.arange(12), np.arange(12, 16)
    model = trained(rows, [20] * 12 + [0] * 4)
    estimated, even = (
        [outcomes(model, rows, classes, transductive=True, **told)[0].mean() for classes in (seen, unseen)]
        for told in ({}, {"unseen_share": 4 / 16})
    )
    assert estimated[0] >= even[0] and estimated[1] > even[1] + 0.1


@pytest.mark.parametrize("shown", [np.arange(12), np.arange(16), np.arange(3), np.arange(12, 14)])
def test_a_transductive_batch_does_no_harm_whichever_classes_it_shows(shown):
    gains = []
    for seed in range(3):
        model = trained(rows := rows_of(seed, noise=3.5), [20] * 12 + [0] * 4)
        adapted, alone = (outcomes(model, rows, shown, transductive=flag)[0].mean() for flag in (True, False))
        gains.append(adapted - alone)
    assert np.mean(gains) > -0.01


def test_a_photo_of_no_class_is_unknown():
    rows = rows_of(0)
    model = trained(rows, [20] * 5)
    own, others = (outcomes(model, rows, classes)[2] for classes in (np.arange(5), np.arange(5, 24)))
    assert own.mean() < 0.1 and np.median(others) > 0.5


def test_rows_of_another_scale_are_refused_and_those_of_another_network_are_unknown(caplog):
    rows = rows_of(0)
    model, classes = trained(rows, [20] * 12 + [0] * 4), np.arange(16)
    assert (outcomes(model, rows, classes)[2] > 0.5).mean() < 0.05 and "nothing in common" not in caplog.text
    for scaled in (rows / np.linalg.norm(rows, axis=2, keepdims=True), 3 * rows):
        with pytest.raises(api.AttrtoolError, match="same network and scaling"):
            outcomes(model, scaled, classes)
        with pytest.raises(api.AttrtoolError, match="same network and scaling"):
            api.augment(model, photos(scaled, [5]))
    assert (outcomes(model, rows_of(1), classes)[2] > 0.5).mean() > 0.9
    assert "nothing in common" in caplog.text


def test_rows_that_are_too_wide_to_train_on_are_refused():
    with pytest.raises(api.AttrtoolError, match=f"40,000 features an image .* limit of {limits.TRAINING_WIDTH:,}"):
        trained(np.random.default_rng(0).random((2, TESTS + 2, 40_000)), [2, 2])


def test_an_empty_list_of_unseen_classes_is_an_error_and_an_empty_article_keeps_its_class(cli, tmp_path):
    toy = builders.write_toy(tmp_path, classes=8, images=4)
    arguments = ["run", toy / "features.npz", "--articles", toy / "articles", "--text-encoder", "none"]
    (toy / f"articles/{toy.unseen[0]}.txt").write_text("")
    cli(*arguments, "--unseen", toy / "unseen.txt", "-o", toy / "work")
    assert sorted(api.load(toy / "work/zero-shot.json").figures["per_class"]) == sorted(toy.unseen)
    (toy / "unseen.txt").write_text("")
    assert "unseen.txt" in cli(*arguments, "--unseen", toy / "unseen.txt", "-o", toy / "other", status=1).stderr


def test_a_predictor_of_the_papers_learns_only_the_attributes_that_seen_classes_share():
    associations, rows = associations_of(12, tuple(NAMES[8:12])), rows_of(0)
    model = api.train(associations, photos(rows, [8] * 8), predictor="logistic")
    grown = api.augment(model, articles=api.articles({"new": "It has a violet plume and a striped skin."}))
    assert grown.associations.attributes == model.associations.attributes
    assert associations.background.any() and not model.associations.background.any()
    assert outcomes(grown, rows, np.arange(8), among="seen")[0].mean() > 0.5
