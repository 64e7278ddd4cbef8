import h5py
import numpy as np
import pytest
import scipy.io


def _save_matlab_5(path, variables):
    cells = {name: np.array(value, dtype=object) for name, value in variables.items() if isinstance(value, list)}
    scipy.io.savemat(path, variables | cells, oned_as="column")


def _save_matlab_73(path, variables):
    """Lay a file out as MATLAB does: HDF5 behind a text header, transposed, with cells as references."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if not isinstance(value, list):
                file[name] = np.atleast_2d(value.T).astype(float)
                continue
            cells = file.create_dataset(name, (1, len(value)), h5py.ref_dtype)
            for at, text in enumerate(value):
                codes = np.frombuffer(text.encode("utf-16-le"), "<u2")[:, None]
                cells[0, at] = file.create_dataset(f"#refs#/{name}{at}", data=codes).ref
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=[_save_matlab_5, _save_matlab_73], ids=["v5", "v7.3"])
def save_mat(request):
    """Write arrays, and lists of text as cells, in each of MATLAB's formats."""
    return request.param


@pytest.fixture
def benchmark():
    """The variables of a small res101.mat and of its att_splits.mat, whose classes are not in folder order."""
    classes = ["002.Zebra", "003.Café_cat", "001.Mole"]
    labels = np.array([3, 3, 1, 1, 1, 2, 2, 2])
    original = np.array([[90, 10, 0], [-1, 40, 80], [0, 0, 100], [20, 50, 5.0]])
    images = {
        "features": np.arange(40.0).reshape(5, 8),
        "labels": labels,
        "image_files": [f"/data/{classes[label - 1]}/{row}.jpg" for row, label in enumerate(labels)],
    }
    splits = {
        "allclasses_names": classes,
        "att": original / np.linalg.norm(original, axis=0),
        "original_att": original,
        "trainval_loc": np.array([3, 4, 6, 7]),
        "train_loc": np.array([3, 4, 5]),
        "val_loc": np.array([6, 7, 8]),
        "test_seen_loc": np.array([5, 8]),
        "test_unseen_loc": np.array([1, 2]),
    }
    return images, splits
