import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.encoders import batches, devices, ranks
from attrtool.encoders.frames import Frame
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import list_images
from attrtool.methods.al_halah import architectures, training_loop
from attrtool.methods.al_halah.networks import fit_network
from attrtool.settings.training import NetworkSettings
from tests.encoders.builders import assert_same_network, linear_world, probabilities, run_killed, signalling

SHORT = ["--method", "joint", "--epochs", 2, "--batch-size", 15, "--hidden", 16, "--device", "cpu"]
SETTINGS = NetworkSettings(epochs=2, batch_size=15, hidden=16, device="cpu")


@pytest.fixture
def on_features(tmp_path):
    for artifact, name in zip(linear_world(), ("assoc.h5", "features.h5"), strict=True):
        artifact.save(tmp_path / name)
    return ["optimize-assoc", tmp_path / "assoc.h5", tmp_path / "features.h5", *SHORT]


@pytest.fixture
def on_pixels(colours, tiny, tmp_path):
    (colours / "colour 1/02.png").write_bytes(b"")
    backbone = ["--backbone", tiny().name, "--size", tiny().size]
    return ["optimize-assoc", tmp_path / "assoc.h5", colours, "--fine-tune", *backbone, *SHORT]


def fit(images, settings):
    return fit_network(images, images.labels, np.eye(8, dtype=bool), None, settings)


@pytest.mark.parametrize("inputs", ["on_features", "on_pixels"])
def test_sigterm_keeps_the_work_and_resumes_to_the_same_result(cli, request, inputs, tmp_path, monkeypatch):
    command = request.getfixturevalue(inputs)
    cli(*command, "-o", tmp_path / "whole.h5")
    for steps in (1, 3):
        with monkeypatch.context() as patch:
            patch.setattr(torch.optim.AdamW, "step", signalling(torch.optim.AdamW.step, steps))
            cli(*command, "-o", tmp_path / "out.h5", status=75)
    assert not (tmp_path / "out.h5").exists()
    assert "resuming at step 4" in cli(*command, "-o", tmp_path / "out.h5").stderr
    assert (tmp_path / "out.h5").read_bytes() == (tmp_path / "whole.h5").read_bytes()
    assert not list(tmp_path.glob(".*"))


def test_a_killed_run_resumes_to_the_same_result(cli, on_features, tmp_path):
    cli(*on_features, "-o", tmp_path / "whole.h5")
    run_killed("torch.optim:AdamW", "step", 11, *on_features, "-o", tmp_path / "out.h5")
    assert "resuming at step" in cli(*on_features, "-o", tmp_path / "out.h5").stderr
    assert (tmp_path / "out.h5").read_bytes() == (tmp_path / "whole.h5").read_bytes()


def test_decoding_workers_change_nothing_and_outlive_sigterm(cli, on_pixels, tmp_path, monkeypatch):
    cli(*on_pixels, "-o", tmp_path / "whole.h5")
    monkeypatch.setattr(devices, "decoders", lambda device: 1)
    step, others = torch.optim.AdamW.step, set(multiprocessing.active_children())

    def as_slurm_does(optimizer):
        (worker,) = set(multiprocessing.active_children()) - others
        os.kill(worker.pid, signal.SIGTERM)
        os.kill(os.getpid(), signal.SIGTERM)
        worker.join(0.2)
        assert worker.is_alive()
        step(optimizer)

    with monkeypatch.context() as patch:
        patch.setattr(torch.optim.AdamW, "step", as_slurm_does)
        cli(*on_pixels, "-o", tmp_path / "out.h5", status=75)
    assert set(multiprocessing.active_children()) == others
    cli(*on_pixels, "-o", tmp_path / "out.h5")
    assert (tmp_path / "out.h5").read_bytes() == (tmp_path / "whole.h5").read_bytes()


def test_two_processes_match_one(cli, on_features, tmp_path):
    cli(*on_features, "-o", tmp_path / "one.h5")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    done = subprocess.run(
        [*torchrun, f"--master-port={port}", "-m", "attrtool", *map(str, on_features), "-o", tmp_path / "two.h5"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("two.h5: 12 classes") == 1
    one, two = Associations.load(tmp_path / "one.h5"), Associations.load(tmp_path / "two.h5")
    assert_same_network(one.joint, two.joint, 1e-5)
    np.testing.assert_array_equal(one.present, two.present)


def test_ranks_come_only_from_a_launcher(monkeypatch):
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert ranks.is_writer()
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert not ranks.is_writer()


def test_a_batch_that_does_not_fit_is_done_in_pieces(colours, tiny, monkeypatch):
    images, settings = (
        list_images(colours),
        replace(SETTINGS, fine_tune=True, backbone=(tiny("resnet").name,), size=tiny().size),
    )
    whole, forward, most = fit(images, settings), training_loop.Objective.forward, 4

    def cramped(objective, inputs, *others):
        if len(inputs) > most:
            raise torch.OutOfMemoryError
        return forward(objective, inputs, *others)

    monkeypatch.setattr(training_loop.Objective, "forward", cramped)
    np.testing.assert_allclose(probabilities(fit(images, settings), images), probabilities(whole, images), atol=1e-4)
    most = 0
    with pytest.raises(AttrtoolError, match="does not fit"):
        fit(images, settings)


def test_features_stream_from_the_file_to_the_same_network(tmp_path, monkeypatch):
    associations, features = linear_world()
    features.save(tmp_path / "f.h5")
    in_memory = fit_network(features, features.labels, associations.present, None, SETTINGS)
    monkeypatch.setattr(batches, "_WINDOW_VALUES", 30 * features.width)
    monkeypatch.setattr(architectures, "_BLOCK_ROWS", 30)
    read, sizes = Features.read, []
    monkeypatch.setattr(Features, "read", lambda self, rows: sizes.append(len(rows)) or read(self, rows))
    streamed = fit_network(Features.load(tmp_path / "f.h5"), features.labels, associations.present, None, SETTINGS)
    assert max(sizes) == 30
    assert_same_network(in_memory, streamed, 1e-6)


def test_an_epoch_shows_each_image_once_with_its_own_crop_and_flip():
    rows = np.arange(0, 200, 2)
    jobs = list(training_loop._Schedule(rows, replace(SETTINGS, network="alexnet")).jobs(0))
    first, second = (np.concatenate([job.rows for job in epoch]) for epoch in (jobs[:7], jobs[7:]))
    assert sorted(first) == sorted(second) == rows.tolist() != first.tolist() != second.tolist()
    crops = np.concatenate([job.crops for job in jobs])
    assert 0.75 <= crops[:, 0].min() < 0.8 < crops[:, 0].max() <= 1
    assert 0.3 < crops[:, 3].mean() < 0.7
    still = training_loop._Schedule(rows, replace(SETTINGS, network="alexnet", crop=1, flip=False)).jobs(0)
    assert (next(still).crops[:, [0, 3]] == [1, 0]).all()


def test_a_square_is_cut_where_the_crop_says():
    levels = np.arange(32, dtype=np.uint8).reshape(4, 8)
    image = Image.fromarray(levels)
    np.testing.assert_array_equal(Frame(4).cut(image), levels[:, 2:6])
    np.testing.assert_array_equal(Frame(2).cut(image, (0.5, 1, 0, 1)), levels[:2, [7, 6]])


def test_unreadable_training_images_are_listed_and_many_fail(colours, tiny):
    images, settings = (
        list_images(colours),
        replace(SETTINGS, fine_tune=True, backbone=(tiny().name,), size=tiny().size),
    )
    images.paths[8].write_bytes(b"")
    assert fit(images, settings).skipped == ["colour 1/02.png"]
    for path in images.paths[:6]:
        path.write_bytes(b"")
    with pytest.raises(AttrtoolError, match="can't be read"):
        fit(images, settings)


@pytest.mark.parametrize("size", [16, 97, 500])
def test_alexnet_has_five_convolutions_and_takes_any_size(size):
    trunk = architectures.alexnet(size)
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in trunk) == 5
    assert 256 <= trunk(torch.zeros(1, size, size, 3, dtype=torch.uint8)).shape[1] <= 256 * 7 * 7


def test_divergence_is_an_error():
    associations, features = linear_world()
    features.values[3, 0] = np.nan
    with pytest.raises(AttrtoolError, match="diverged"):
        fit_network(features, features.labels, associations.present, None, SETTINGS)
