"""Each limit, tried in a process with little memory and time."""

import os
import resource
import struct
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io

from attrtool import limits
from attrtool.errors import AttrtoolError
from attrtool.inputs.classes import read_classes
from attrtool.inputs.features import read_features
from attrtool.inputs.tables import read_table


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (300 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusal(reader, argument, path):
    code = f"import sys, pathlib; from {reader.__module__} import *; p = pathlib.Path(sys.argv[1]); "
    command = [sys.executable, "-c", f"{code}{reader.__name__}({argument})", path]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=_cap, env=environment)
    message = done.stderr.splitlines()[-1]
    assert message.startswith("attrtool.errors.AttrtoolError"), done.stderr
    return message


@pytest.mark.parametrize("count", [limits.CLASSES + 1, 30 * limits.CLASSES])
def test_too_many_classes(tmp_path, count):
    (tmp_path / "c.txt").write_text("\n".join(f"c{number}" for number in range(count)))
    assert "100,000 classes" in refusal(read_classes, "p", tmp_path / "c.txt")


def test_too_many_classes_in_other_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CLASSES", 2)
    (tmp_path / "t.csv").write_text("class,a\nx,0.5\ny,1.5\nz,0\n")
    np.savez(tmp_path / "f.npz", X=np.eye(3), y=np.arange(3), classes=np.array(["x", "y", "z"]))
    for name in ("t.csv", "f.npz"):
        with pytest.raises(AttrtoolError, match="limit of 2 classes"):
            read_features([tmp_path / name])
        with pytest.raises(AttrtoolError, match="limit of 2 classes"):
            read_table(tmp_path / name, None, None, None)


def test_deep_json(tmp_path):
    (tmp_path / "c.json").write_text("[" * 1_000_000)
    assert "nested past the limit" in refusal(read_classes, "p", tmp_path / "c.json")


def test_a_huge_text_file(tmp_path):
    with (tmp_path / "f.csv").open("wb") as file:
        file.truncate(limits.TEXT_FILE_BYTES + 1)
    assert "limit of 2,147,483,648 bytes" in refusal(read_features, "[p]", tmp_path / "f.csv")


def test_an_npz_that_swells(tmp_path):
    with zipfile.ZipFile(tmp_path / "f.npz", "w", zipfile.ZIP_DEFLATED) as archive, archive.open("X.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (300, 2**18)})
        file.writelines([bytes(2**20)] * 300)
    assert "200 times its own size" in refusal(read_features, "[p]", tmp_path / "f.npz")


def test_a_matlab_5_file_that_claims_too_much(tmp_path):
    scipy.io.savemat(tmp_path / "f.mat", {"features": np.zeros((3, 7))})
    content = (tmp_path / "f.mat").read_bytes().replace(struct.pack("=2i", 3, 7), struct.pack("=2i", 2**20, 2**20))
    (tmp_path / "f.mat").write_bytes(content)
    assert "past the limit of 137,438,953,472" in refusal(read_features, "[p]", tmp_path / "f.mat")


def test_a_matlab_73_file_that_swells(tmp_path):
    with h5py.File(tmp_path / "f.mat", "w", userblock_size=512) as file:
        file.create_dataset("features", (2**15, 2**15), float, compression="gzip")
    assert "200 times its own size" in refusal(read_features, "[p]", tmp_path / "f.mat")
