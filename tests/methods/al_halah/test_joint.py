import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from attrtool.artifacts.associations import Associations
from attrtool.methods.al_halah.joint import JointLoss, optimize
from attrtool.methods.al_halah.networks import untrained
from attrtool.methods.pairing import pair
from attrtool.settings.training import NetworkSettings
from tests.encoders import builders
from tests.encoders.builders import assert_same_network, linear_world

QUICK = NetworkSettings(epochs=25, batch_size=32, hidden=32, device="cpu")


def optimized(associations, features, settings=QUICK, **betas):
    return optimize(associations, features, pair(associations, features).labels, settings, **betas)


def test_the_loss_is_equation_8():
    associations, features = linear_world(classes=5, attributes=4)
    prior, random = associations.present, np.random.default_rng(0)
    objective = JointLoss(untrained(features, features.labels, prior, 1, QUICK), prior, 0.7, 1.3, seed=0)
    matrix, logits, labels = random.normal(size=(5, 4)), random.normal(size=(3, 4)), [4, 0, 2]
    objective.matrix.data = torch.tensor(matrix, dtype=torch.float32)
    losses = objective.loss(torch.tensor(logits, dtype=torch.float32), torch.tensor(labels))
    for loss, row, label in zip(losses.tolist(), logits, labels, strict=True):
        shown = [1 / (1 + math.exp(-logit)) for logit in row]
        scores = [math.exp(sum(matrix[c, a] * shown[a] for a in range(4))) for c in range(5)]
        of_class = -math.log(scores[label] / sum(scores))
        of_attributes = -sum(math.log(shown[a] if prior[label, a] else 1 - shown[a]) for a in range(4)) / 4
        distance = sum(abs(matrix[c, a] - (1 if prior[c, a] else -1)) for c in range(5) for a in range(4)) / 20
        assert loss == pytest.approx(of_class + 0.7 * of_attributes + 1.3 * distance, rel=1e-5)


def test_the_prior_holds_the_associations_and_without_it_they_drift():
    associations, features = linear_world(attributes=60)
    changed = [
        sum(change.sum() for change in optimized(associations, features, beta2=beta2).changes())
        for beta2 in (0, None, 1000)
    ]
    assert changed[0] > changed[1] > changed[2] == 0


def test_changed_entries_get_their_weights_and_other_classes_stay():
    associations, features = linear_world(attributes=60)
    features = features.take(np.flatnonzero(features.labels != 3))
    result = optimized(associations, features, replace(QUICK, epochs=2), beta2=0)
    added, removed = result.changes()
    assert added.any()
    assert removed.any()
    assert not (added | removed)[[3, 11]].any()
    assert (result.classes, result.attributes) == (associations.classes, associations.attributes)
    np.testing.assert_array_equal(result.initial, associations.present)
    medians = [[np.median(row[row > 0])] for row in associations.weights]
    np.testing.assert_array_equal(result.weights, np.where(added, medians, associations.weights * ~removed))


def test_neither_an_unseen_class_nor_the_order_of_classes_has_an_effect():
    associations, features = linear_world()
    short = replace(QUICK, epochs=2)
    first = optimized(associations, features, short)
    associations.present[11] = ~associations.present[11]
    features.values[features.labels == 11] = 99
    order = np.random.default_rng(0).permutation(12)
    shuffled = builders.table([associations.classes[row] for row in order], associations.present[order], order.argmax())
    second = optimized(shuffled, features, short)
    assert_same_network(first.joint, second.joint)
    np.testing.assert_array_equal(second.present[order.argsort()][:11], first.present[:11])


@pytest.fixture
def command(tmp_path):
    for artifact, name in zip(linear_world(), ("assoc.h5", "features.h5"), strict=True):
        artifact.save(tmp_path / name)
    return ["optimize-assoc", tmp_path / "assoc.h5", tmp_path / "features.h5", "-o", tmp_path / "out.h5"]


def test_the_recipe_chooses_the_method(cli, command, tmp_path):
    assert " added, " in cli(*command, "--recipe", "paper", "--epochs", 2).stderr
    assert Associations.load(tmp_path / "out.h5").joint.trunk == "features"
    assert " added, " in cli(*command).stderr
    assert Associations.load(tmp_path / "out.h5").joint is None


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--network", "alexnet"], 1, "give the folder of images"),
        (["--network", "alexnet", "--fine-tune"], 2, "only one"),
        (["--beta2", "0"], 2, "need --method joint"),
    ],
)
def test_options_that_clash_are_refused(cli, command, options, status, message):
    assert message in cli(*command, *options, status=status).stderr


def test_a_folder_gives_what_its_features_give(cli, tmp_path):
    images, assoc = tmp_path / "images", tmp_path / "assoc.h5"
    builders.draw_colours(images).save(assoc)
    backbone = ["--backbone", builders.save_backbone(tmp_path / "backbone", "dinov2"), "--size", 32]
    cli("extract-features", images, *backbone, "--recipe", "paper", "-o", tmp_path / "features.h5")
    for path in (images / "colour 7").iterdir():
        path.write_text("unseen, so never opened")
    for name in ("images", "features.h5"):
        options = ["--recipe", "paper", "--epochs", 2, "-o", tmp_path / f"from-{name}"]
        assert "Warning" not in cli("optimize-assoc", assoc, tmp_path / name, *backbone, *options).stderr
    assert_same_network(*(Associations.load(path).joint for path in tmp_path.glob("from-*")))
