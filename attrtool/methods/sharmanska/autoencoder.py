"""Sharmanska's augmentation: equations 1 to 10 and Algorithm 1. Samples are rows here, and columns in the paper."""

from dataclasses import dataclass

import numpy as np

from attrtool import progress
from attrtool.arrays import Indices, Matrix, Vector, sigmoid
from attrtool.methods.ridge import principal_axes
from attrtool.settings.shots import ShotSettings


@dataclass(frozen=True)
class Regularisers:
    """The trade-offs of equation 7. With eta at 0, learning is unsupervised."""

    alpha: float
    beta: float
    gamma: float
    eta: float = 0.0


@dataclass
class Pairs:
    """Each labelled sample's friends and non-friends, of (samples, pairs). A sample itself fills a missing place."""

    friends: Indices
    strangers: Indices

    @classmethod
    def draw(cls, labels: Indices, count: int, rng: np.random.Generator) -> "Pairs":
        own = np.arange(len(labels))[:, None]
        same, luck = labels[:, None] == labels, rng.random((len(labels), len(labels)))

        def among(allowed: Matrix) -> Indices:
            picks = np.argpartition(luck - allowed, min(count, len(labels)) - 1, axis=1)[:, :count]
            return np.where(allowed[own, picks], picks, own)

        return cls(among(same & (own != own.T)), among(~same))


def decoders(x: Matrix, a: Matrix, b: Matrix, regularisers: Regularisers) -> tuple[Matrix, Matrix]:
    """Return U_A and U_B as one ridge problem, whose solution is the fixed point of equations 9 and 10."""
    codes = np.hstack([a, b])
    ridge = np.repeat([regularisers.alpha, regularisers.beta], [a.shape[1], b.shape[1]])
    both = np.linalg.solve(codes.T @ codes + np.diag(ridge), codes.T) @ x
    return both[: a.shape[1]], both[a.shape[1] :]


def margin_of(a: Matrix, labels: Indices) -> float:
    """Return C, the median squared distance between the classes' mean attribute vectors."""
    means = np.stack([a[labels == label].mean(axis=0) for label in np.unique(labels)])
    first, second = np.triu_indices(len(means), 1)
    return float(np.median(((means[first] - means[second]) ** 2).sum(axis=1))) if len(first) else 0.0


class FolkWisdom:
    """L_FW (equation 5) for fixed pairs, as a function of the labelled samples' b."""

    def __init__(self, a: Matrix, pairs: Pairs, margin: float) -> None:
        self.others = np.hstack([pairs.friends, pairs.strangers])
        self.count, self.margin = pairs.friends.shape[1], margin
        self.semantic = ((a[:, None] - a[self.others]) ** 2).sum(axis=2)
        real = self.others != np.arange(len(a))[:, None]
        self.triples = real[:, : self.count, None] & real[:, None, self.count :]

    def __call__(self, b: Matrix) -> tuple[float, Matrix]:
        gaps = b[:, None] - b[self.others]
        near, far = np.hsplit(self.semantic + np.einsum("ijk,ijk->ij", gaps, gaps), [self.count])
        hinges = (self.margin + near[:, :, None] - far[:, None, :]) * self.triples
        active = hinges > 0
        pulls = np.zeros((len(b), len(b)))
        np.put_along_axis(pulls, self.others, np.hstack([1 + active.sum(axis=2), -active.sum(axis=1)]), axis=1)
        totals = pulls.sum(axis=0) + pulls.sum(axis=1)
        return float(near.sum() + hinges[active].sum()), 2 * (totals[:, None] * b - pulls @ b - pulls.T @ b)


class EncoderLoss:
    """Equation 7 as a function of W_B, with the decoders and the pairs fixed. Labelled samples come first."""

    def __init__(
        self, x: Matrix, a: Matrix, u: tuple[Matrix, Matrix] | None, folk: FolkWisdom | None, weights: Regularisers
    ) -> None:
        self.x, self.u, self.folk, self.weights = x, u, folk, weights
        if u:
            rest = x - a @ u[0]
            self.target, self.gram = rest @ u[1].T, u[1] @ u[1].T
            self.constant = (rest**2).sum() + weights.alpha * (u[0] ** 2).sum() + weights.beta * (u[1] ** 2).sum()

    def __call__(self, flat: Vector) -> tuple[float, Vector]:
        encoder = flat.reshape(-1, self.x.shape[1])
        b = sigmoid(self.x @ encoder.T)
        loss, by_b = self.weights.gamma * flat @ flat, np.zeros_like(b)
        if self.u:
            by_b = 2 * (b @ self.gram - self.target)
            loss += self.constant + (b * (by_b / 2 - self.target)).sum()
        if self.folk:
            labelled = len(self.folk.others)
            value, gradient = self.folk(b[:labelled])
            loss += self.weights.eta * value
            by_b[:labelled] += self.weights.eta * gradient
        return float(loss), ((by_b * b * (1 - b)).T @ self.x).ravel() + 2 * self.weights.gamma * flat


def descend(loss: EncoderLoss, encoder: Matrix, steps: int) -> Matrix:
    """Return W_B after a few steps of L-BFGS."""
    from scipy.optimize import minimize

    # L-BFGS first tries a step of length 1, so it works in units in which that is a modest change of b.
    unit = 0.5 * float(np.sqrt(encoder.size / max((loss.x**2).sum(axis=1).mean(), 1e-12)))

    def scaled(flat: Vector) -> tuple[float, Vector]:
        value, gradient = loss(flat * unit)
        return value, gradient * unit

    options = {"maxiter": steps, "maxcor": steps}
    moved: Vector = minimize(scaled, encoder.ravel() / unit, jac=True, method="L-BFGS-B", options=options).x
    improved: Matrix = unit * moved.reshape(encoder.shape)
    return improved


class Problem:
    """Training samples in the coordinates of their own span, where the best W_B lies.

    `x` is standardised features and `a` the semantic part. `labels` belongs to the first rows; the rest are unlabelled.
    """

    def __init__(self, x: Matrix, a: Matrix, labels: Indices, settings: ShotSettings) -> None:
        self.basis = principal_axes(x)[0]
        self.x, self.labels, self.settings = (x @ self.basis.T).astype(float), labels, settings
        self.margin = margin_of(a[: len(labels)], labels)
        self.a = a.astype(float) if not settings.no_semantic else np.empty((len(a), 0))

    def learn(self, weights: Regularisers, seed: int) -> Matrix:
        """Return W_B by Algorithm 1, of (dims, the span's dimensions). Times `basis`, it takes features."""
        rng, settings = np.random.default_rng(seed), self.settings
        length = float(np.sqrt((self.x**2).sum(axis=1).mean()))
        encoder: Matrix = rng.normal(size=(settings.dims, self.x.shape[1])) * 0.1 / length
        for _ in progress.track(range(settings.rounds), "autoencoder", settings.rounds, "round"):
            u = decoders(self.x, self.a, sigmoid(self.x @ encoder.T), weights) if not settings.margin_only else None
            folk = None
            if weights.eta:
                folk = FolkWisdom(
                    self.a[: len(self.labels)], Pairs.draw(self.labels, settings.friends, rng), self.margin
                )
            encoder = descend(EncoderLoss(self.x, self.a, u, folk, weights), encoder, settings.steps)
        return encoder


def hybrid_codes(x: Matrix, a: Matrix, encoder: Matrix, semantic: bool) -> Matrix:
    """Return [a, b] (equation 1), or b alone."""
    b = sigmoid(x @ encoder.T)
    return np.hstack([a, b]) if semantic else b
