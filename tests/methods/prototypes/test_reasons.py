from dataclasses import replace

import numpy as np
import pytest

from attrtool import api
from attrtool.artifacts.articles import Article, ClassArticles
from attrtool.methods import space
from attrtool.methods.prototypes import regression, similarity
from attrtool.methods.prototypes.terms import ATTRIBUTES, Guesses
from attrtool.prediction.answers import answer
from attrtool.prediction.classifier import Classifier


@pytest.fixture(scope="module")
def model(toy):
    return api.load(toy / "model.h5")


@pytest.fixture(scope="module")
def features(toy):
    return api.load(toy / "features.h5")


def typical(features, label):
    return api.features(features.read()[features.labels == label].mean(axis=0, keepdims=True))


def explained(model, image, name):
    (record,) = answer(Classifier(model, np.array([model.classes.index(name)])), image, 1, 10)
    return record["classes"][0]


def test_three_attributes_recognise_far_less(toy, model, features):
    few = api.mine(api.load(toy / "articles.json"), toy.unseen, text_encoder="none", count=3)
    assert api.evaluate(api.train(few, features), features)["top1"] < api.evaluate(model, features)["top1"] - 30


def test_removing_a_reason_s_phrase_lowers_the_logit_by_about_its_contribution(toy, model, features):
    ratios = []
    for number, creature in enumerate(toy.creatures[:6]):
        image, phrase = typical(features, number), f"{creature.pattern} skin"
        text = f"It has a {creature.colour} body. It has a {phrase}. It lives in the {creature.home}."
        both = api.augment(model, articles=api.articles({"whole": text, "cut": text.replace(phrase, "")}))
        whole, cut = (explained(both, image, name) for name in ("whole", "cut"))
        (reason,) = (reason for reason in whole["because"] if reason["attribute"] == phrase)
        ratios.append((whole["logit"] - cut["logit"]) / reason["contribution"])
    assert ratios == pytest.approx([1] * 6, abs=0.25)


def test_what_a_description_promises_and_the_photo_lacks_counts_against_it(toy, model, features):
    article = Article(text="It has a yellow belly. It has a striped back.", title="T", url="U", licence="L")
    grown = api.augment(model, articles=api.Articles(classes=[ClassArticles(name="new", articles=[article])]))
    judged = []
    for number, creature in enumerate(toy.creatures):
        image = typical(features, number)
        entry, encoded = explained(grown, image, "new"), api.encode(grown, image)
        for lack in entry["against"]:
            assert lack["source"] == {"title": "T", "url": "U", "licence": "L"}
            assert lack["sentence"] == f"It has a {lack['attribute']}."
            assert encoded.read()[0, encoded.columns.index(lack["attribute"])] == pytest.approx(
                lack["presence"], abs=1e-5
            )
        for key, shown in (("because", True), ("against", False)):
            judged += [(one["attribute"].split()[0] in vars(creature).values()) == shown for one in entry[key]]
    assert len(judged) > 1.5 * len(toy.creatures) and np.mean(judged) > 0.85


@pytest.mark.parametrize("row", [0, -1])
def test_the_attributes_directions_sum_to_what_a_regression_on_the_other_classes_predicts(model, row):
    scorer, row = model.scorer, np.argsort(model.unseen, kind="stable")[row]
    views, teaching = similarity.views_of(model.associations, model.teaching), model.teaching
    kernel = similarity.blend(views, scorer.views, teaching, teaching)
    means = (kernel + scorer.ridge * np.eye(len(teaching))) @ scorer.dual + scorer.intercept
    others = teaching != row
    apart = regression.solve(kernel[np.ix_(others, others)], scorer.ridge, means[others])
    expected = similarity.blend(views, scorer.views, np.array([row]), teaching[others])[0] @ apart.dual
    guess = Guesses(model, scorer.views, scorer.ridge, scorer.dual).of(row)
    np.testing.assert_allclose(guess.sums[ATTRIBUTES], expected, atol=2e-3)


def test_shots_take_over_from_the_description_and_are_shown(toy, model, features):
    name, image = toy.creatures[0].name, features.take(np.array([0]))
    taught = api.augment(model, replace(features.take(np.arange(1, 20)), images=[f"{n}.jpg" for n in range(1, 20)]))
    before, after = explained(model, image, name), explained(taught, image, name)
    assert "examples" not in before["other"] and after["other"]["examples"] > 0
    assert after["other"]["remaining attributes"] < before["other"]["remaining attributes"]
    rows = space.whitened(model.scorer.space, features.read(np.arange(20)))
    assert after["neighbours"][0]["image"] == f"{np.linalg.norm(rows[1:] - rows[0], axis=1).argmin() + 1}.jpg"


def test_a_seen_class_shows_its_training_images_that_are_most_alike(toy, model, features):
    entry = explained(model, features.take(np.array([900])), toy.creatures[45].name)
    assert entry["neighbours"][0] == {"image": "900", "distance": pytest.approx(0, abs=0.01)}
    assert entry["other"]["examples"] > abs(entry["other"]["remaining attributes"])
