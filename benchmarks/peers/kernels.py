"""Active learning with no text: MaxHerding (Bae et al. 2024), and kernel ridge regression with its margins."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from attrtool.arrays import unit


def joined(matrices):
    """Return the encoders' rows side by side, each centred and with the same total variance."""
    centred = [rows - rows.mean(axis=0) for rows in matrices]
    return np.hstack([rows / np.linalg.norm(rows) for rows in centred])


def whitened(rows):
    """Return unit rows on 256 principal axes, shrunk where a photo and its three nearest differ."""
    rows = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -min(256, len(rows)) :]
    cosines = unit(rows) @ unit(rows).T - 2 * np.eye(len(rows))
    differences = np.concatenate(rows[:, None] - rows[np.argsort(-cosines, axis=1)[:, :3]])
    variances, axes = np.linalg.eigh(differences.T @ differences)
    return unit(rows @ (axes / np.sqrt(variances + variances.mean())))


class Herding:
    """Asks about the photos that cover most of the others, and fits a logistic regression."""

    def __init__(self, rows):
        self.rows, self.asked = rows, []
        self.kernel, self.worth = np.exp(2 * (rows @ rows.T - 1)).astype(np.float32), np.ones(len(rows), np.float32)

    def ask(self, count):
        for _ in range(count):
            gains = (self.kernel - self.kernel[self.asked].max(axis=0, initial=0)).clip(0) @ self.worth
            gains[self.asked] = -1
            self.asked.append(int(gains.argmax()))
        return self.asked[-count:]

    def learn(self, labels):
        """Return every photo's class, given those of all that were asked about."""
        return self._fit(labels) if len(set(labels)) > 1 else np.full(len(self.rows), labels[0])

    def _fit(self, labels):
        return LogisticRegression(C=30, max_iter=200).fit(self.rows[self.asked], labels).predict(self.rows)


class KernelRidge(Herding):
    """Fits a kernel ridge regression. In its questions, photos count by how narrowly it decides them."""

    def _fit(self, labels):
        classes = np.unique(labels)
        targets, near = (labels[:, None] == classes).astype(np.float32), self.kernel[:, self.asked]
        scores = near @ np.linalg.solve(near[self.asked] + 0.05 * np.eye(len(labels)), targets - targets.mean(axis=0))
        second, best = np.sort(scores, axis=1)[:, -2:].T
        self.worth = np.exp(-12 * (best - second)).astype(np.float32) + 0.01
        return classes[scores.argmax(axis=1)]
