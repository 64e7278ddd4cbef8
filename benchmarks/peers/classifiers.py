"""The usual baselines for zero and few shots. Each returns a class for every query."""

import itertools

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize


def article_signatures(texts, seen):
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    return vectorizer.fit([texts[row] for row in seen]).transform(texts).toarray()


def eszsl(features, labels, signatures, unseen, queries):
    """Romera-Paredes and Torr's closed form, its two regularisers tuned on folds of the seen classes."""
    features, seen = normalize(features), np.unique(labels)

    def predict(rows, test, x, alpha, gamma):
        train = np.unique(labels[rows])
        f, s = features[rows], signatures[train]
        left = np.linalg.solve(f.T @ f + alpha * np.eye(f.shape[1]), f.T @ (labels[rows, None] == train))
        right = np.linalg.solve(s @ s.T + gamma * np.eye(len(train)), s @ signatures[test].T)
        return test[(x @ left @ right).argmax(1)]

    def validated(setting):
        score = 0.0
        for fold in range(3):
            held = np.isin(labels, seen[fold::3])
            right = predict(~held, seen[fold::3], features[held], *setting) == labels[held]
            score += np.mean([right[labels[held] == label].mean() for label in seen[fold::3]])
        return score

    best = max(itertools.product((0.01, 0.1, 1, 10, 100), (0.01, 0.1, 1, 10)), key=validated)
    return predict(slice(None), unseen, normalize(queries), *best)


def linear_probe(shots, labels, queries):
    return LogisticRegression(C=10, max_iter=200).fit(normalize(shots), labels).predict(normalize(queries))


def simple_shot(shots, labels, queries):
    """The nearest mean by cosine, given features that are centred on the seen classes."""
    classes = np.unique(labels)
    means = np.stack([normalize(shots)[labels == label].mean(0) for label in classes])
    return classes[(queries @ normalize(means).T).argmax(1)]
