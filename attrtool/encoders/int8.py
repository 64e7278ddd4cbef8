"""Rounding a layer to 8 bits without losing its answers.

A few of a transformer's activations are hundreds of times the rest, and one scale for all would round the rest to
nothing. So each token gets a scale of its own. And before that, groups of its channels are rotated, which spreads a
large value over its group; the weights are rotated to match (as in QuaRot, Ashkboos et al. 2024). No data is needed.
"""

import math

import numpy as np

from attrtool.arrays import Array, Matrix, Vector

FEWEST_CHANNELS = 8  # a layer's inputs must be a multiple of this


def rotation(inputs: int) -> Matrix:
    """Return the matrix that rotates each group of a layer's inputs: Hadamard's, for 32 channels where they divide."""
    channels = np.arange(math.gcd(inputs, 32))
    signs = 1 - 2 * (0x9E3779B9 >> channels & 1)  # irregular, or a group's mean would gather in one channel
    hadamard = (-1.0) ** np.bitwise_count(channels[:, None] & channels)
    return np.asarray(signs[:, None] * hadamard / len(channels) ** 0.5, np.float32)


def quantised(weight: Matrix, bias: Vector) -> tuple[Array, Vector, Vector]:
    """Return a weight of (outputs, inputs), rotated, as int8 of (inputs, outputs); each output's step; and the bias."""
    turn = rotation(weight.shape[1])
    rotated = (turn.T @ weight.T.reshape(-1, len(turn), len(weight))).reshape(-1, len(weight))
    # AVX2 adds the products of two neighbouring inputs in 16 bits, so their weights' sum must be small too.
    pairs = rotated[::2] + rotated[1::2]
    steps = np.max([rotated.max(0), -rotated.min(0), pairs.max(0), -pairs.min(0)], axis=0).clip(1e-20) / 127
    rotated /= steps
    return np.rint(rotated, out=rotated).astype(np.int8), steps, bias
