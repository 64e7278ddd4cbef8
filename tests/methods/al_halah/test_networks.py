import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from attrtool.artifacts.associations import Associations
from attrtool.inputs.images import list_images
from attrtool.methods.al_halah.joint import optimize
from attrtool.methods.al_halah.networks import fit_network, on_images
from attrtool.methods.pairing import pair
from attrtool.pipeline import demo_data
from attrtool.settings.training import NetworkSettings
from tests.encoders import builders
from tests.encoders.builders import assert_same_network, linear_world, probabilities

QUICK = NetworkSettings(epochs=2, batch_size=32, hidden=16, device="cpu")
ALEXNET = replace(QUICK, network="alexnet", size=16, epochs=1)
SURFACES = ("red", "blue", "yellow", "purple", "smooth", "striped", "spotted", "meadow", "desert", "cave")
SHAPES = ("round", "triangular", "square", "spiky")


def test_it_predicts_the_attributes_of_an_unseen_class_whatever_the_features_scale():
    associations, features = linear_world(classes=60, each=4)
    features.matrices[0].values = (features.values * np.geomspace(1e-3, 1e3, 24) + 100).astype(np.float32)
    features.values[:, 0] = 7
    labels = np.where(features.labels < 50, features.labels, -1)
    network = fit_network(features, labels, associations.present, None, replace(QUICK, epochs=40, hidden=128))
    right = (probabilities(network, features) > 0.5) == associations.present[features.labels]
    assert right[labels < 0].mean() > 0.9


def test_the_probabilities_are_those_of_three_plain_layers():
    associations, features = linear_world()
    network = fit_network(features, features.labels, associations.present, None, QUICK)
    weights, rows = network.weights, (features.values - features.values.mean(0)) / features.values.std(0)
    for layer in ("hidden.0", "hidden.1"):
        rows = np.maximum(0, rows @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"])
    expected = 1 / (1 + np.exp(-(rows @ weights["attributes.weight"].T + weights["attributes.bias"])))
    np.testing.assert_allclose(probabilities(network, features), expected, atol=1e-5)


def test_images_without_a_label_have_no_effect():
    associations, features = linear_world()
    labels = np.where(features.labels == 4, -1, features.labels)
    kept = np.flatnonzero(labels >= 0)
    without = fit_network(features.take(kept), labels[kept], associations.present, None, QUICK)
    features.values[labels < 0] = np.nan
    assert_same_network(fit_network(features, labels, associations.present, None, QUICK), without)


def test_the_seed_decides_the_network():
    associations, features = linear_world()
    first, again, other = (
        fit_network(features, features.labels, associations.present, None, replace(QUICK, seed=seed))
        for seed in (1, 1, 2)
    )
    assert_same_network(first, again)
    assert not np.allclose(first.weights["hidden.0.weight"], other.weights["hidden.0.weight"], atol=0.01)


def test_it_starts_from_the_joint_models_first_layer_if_that_fits():
    associations, features = linear_world()
    joint = optimize(associations, features, features.labels, replace(QUICK, seed=5)).joint
    still = replace(QUICK, learning_rate=1e-12)
    network = fit_network(features, features.labels, associations.present, joint, still)
    np.testing.assert_allclose(network.weights["hidden.0.weight"], joint.weights["hidden.0.weight"], atol=1e-7)
    wider = replace(QUICK, hidden=20)
    assert_same_network(
        *(fit_network(features, features.labels, associations.present, start, wider) for start in (joint, None))
    )


def test_alexnet_starts_from_the_joint_models_convolutions(tmp_path):
    associations, images = builders.draw_colours(tmp_path, each=2), list_images(tmp_path)
    labels = pair(associations, images).labels
    joint = optimize(associations, images, labels, replace(ALEXNET, seed=5)).joint
    network = fit_network(images, labels, associations.present, joint, replace(ALEXNET, learning_rate=1e-12))
    shared = [name for name, weight in joint.weights.items() if np.allclose(weight, network.weights[name], atol=1e-7)]
    assert sum(joint.weights[name].ndim == 4 for name in shared) == 5
    assert all(name.startswith("trunk.") for name in shared)
    assert probabilities(joint, images).shape == (16, 3)


def areas_after_alexnet(folder, images, tested, words, epochs):
    """Train on all but the tested pictures of a drawn world, and return each word's area under the ROC curve."""
    articles = [re.findall(r"\w+", (folder / f"articles/{name}.txt").read_text()) for name in images.classes]
    targets = np.array([[word in article for word in words] for article in articles])
    settings = replace(ALEXNET, size=48, epochs=epochs, hidden=256)
    network = fit_network(images, np.where(tested, -1, images.labels), targets, None, settings)
    found = probabilities(network, images.take(np.flatnonzero(tested)))
    return roc_auc_score(targets[images.labels[tested]], found, average=None)


def test_alexnet_learns_the_demos_attributes_from_scratch(tmp_path):
    demo_data.draw(tmp_path, shots=0)
    images = list_images(tmp_path / "images")
    held_out = np.array([name.endswith(("00.png", "01.png")) for name in images.names])
    areas = areas_after_alexnet(tmp_path, images, held_out, [*SURFACES, *SHAPES], epochs=20)
    assert areas.mean() > 0.9
    assert areas.min() > 0.7


def test_alexnet_sees_colours_patterns_and_homes_in_unseen_classes(tmp_path):
    # It takes more classes than the demo has, and so short a run does not carry shapes over to new classes.
    demo_data.draw(tmp_path, classes=128, pictures=3, shots=0)
    images = list_images(tmp_path / "images")
    unseen = np.isin(images.classes, (tmp_path / "unseen.txt").read_text().split())[images.labels]
    areas = areas_after_alexnet(tmp_path, images, unseen, SURFACES, epochs=30)
    assert areas.min() > 0.9


@pytest.mark.parametrize("kind", ["resnet", "vit"])
def test_a_fine_tuned_backbone_learns_and_needs_its_folder_no_more(tmp_path, kind):
    associations, images = builders.draw_colours(tmp_path / "images"), list_images(tmp_path / "images")
    folder = builders.save_backbone(tmp_path / "backbone", kind)
    settings = replace(QUICK, fine_tune=True, backbone=(str(folder),), size=24, epochs=25, batch_size=12, hidden=128)
    labels = pair(associations, images).labels
    tuned, frozen = (
        fit_network(images, labels, associations.present, None, changed)
        for changed in (settings, replace(settings, epochs=1, backbone_rate=1e-12))
    )
    kernel = next(name for name, weight in tuned.weights.items() if weight.ndim == 4)
    assert np.abs(tuned.weights[kernel] - frozen.weights[kernel]).max() > 1e-4
    folder.rename(tmp_path / "gone")
    replace(associations, joint=tuned).save(tmp_path / "stored.h5")
    found = probabilities(Associations.load(tmp_path / "stored.h5").joint, images) > 0.5
    assert (found == associations.present[images.labels]).mean() > 0.9


def test_unreadable_images_are_left_out_of_the_probabilities(tmp_path):
    associations, images = builders.draw_colours(tmp_path, each=3), list_images(tmp_path)
    network = fit_network(images, images.labels, associations.present, None, ALEXNET)
    whole = probabilities(network, images)
    for path in images.paths[:20]:
        path.write_bytes(b"")
    found = on_images(network, images, "cpu")
    assert (found.images, found.skipped["images"]) == (images.names[20:], images.names[:20])
    np.testing.assert_allclose(found.read(), whole[20:], atol=1e-6)
