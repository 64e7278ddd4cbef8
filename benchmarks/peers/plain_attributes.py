"""AwA's attribute predictors as a user would script them: an untuned logistic regression each.

Usage: plain_attributes.py AWA_FOLDER OUT.npy
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

folder = Path(sys.argv[1])
stored, table = np.load(folder / "surf.npz"), np.loadtxt(folder / "predicate-matrix-binary.txt")
seen = ~np.isin(stored["classes"], (folder / "testclasses.txt").read_text().split())[stored["y"]]
x, targets = stored["X"][seen].astype(np.float32), table[stored["y"][seen]]
x /= x.sum(1, keepdims=True)
x = (x - x.mean(0)) / x.std(0)
np.save(sys.argv[2], [LogisticRegression().fit(x, column).coef_[0] for column in targets.T if np.ptp(column)])
