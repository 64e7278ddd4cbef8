"""The least that prediction can cost: a matrix product and the top 5, with no names, scores or text.

Usage: plain_prediction.py MODEL.h5 FEATURES.h5 OUT.npy
"""

import sys

import h5py
import numpy as np

with h5py.File(sys.argv[1]) as model, h5py.File(sys.argv[2]) as features:
    scores = features["matrices/0/values"][:] @ model["scorers/0/points"][:].T
np.save(sys.argv[3], np.argpartition(scores, -5, axis=1)[:, -5:])
