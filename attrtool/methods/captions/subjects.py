"""The subject: the general word that says what a job's photos show."""

import numpy as np

from attrtool.arrays import Matrix, Vector, unit

GENERAL_WORDS = (
    "bird, mammal, dog, fish, reptile, frog, insect, butterfly, spider, shell, animal, flower, leaf, tree, plant, "
    "mushroom, fruit, seed, food, rock, person, skin, vehicle, aircraft, building, room, street, landscape, sky, "
    "aerial photo, microscope image, x-ray, metal surface, texture, fabric, clothing, furniture, tool, device, "
    "pottery, coin, painting, drawing, shape, document, logo, object"
).split(", ")
ANY_SUBJECT = "photo"  # of classes that have nothing in common

_NEAREST = 5  # a word fits a text or a photo if it is among so many that are nearest
_FITTING_SHARE = 0.6


def subject_of(texts: Matrix, photos: Matrix, general: Matrix) -> str:
    """Return the general word that fits most of a job, or `ANY_SUBJECT`.

    `texts` embeds some classes' openings, `photos` may be empty, and `general` embeds `GENERAL_WORDS`.
    """
    # Many photos together count twice as much as the texts, which often dwell on what can't be seen.
    weights = np.repeat([1 / len(texts), 2 / (len(photos) + 4)], [len(texts), len(photos)])
    likeness = np.concatenate([texts, photos]) @ unit(general - general.mean(axis=0)).T
    best = int(np.argmax(weights @ likeness))
    fits = (likeness > likeness[:, [best]]).sum(axis=1) < _NEAREST
    return GENERAL_WORDS[best] if np.average(fits, weights=weights) >= _FITTING_SHARE else ANY_SUBJECT


def names_imply(word: str, subject: Vector, names: Matrix, general: Matrix) -> bool:
    """Return whether most names call the subject to mind by themselves, as "gadwall" does a bird.

    Otherwise a bare name may call another picture to mind. `subject` embeds the `word`.
    """
    middle = general.mean(axis=0)
    best_other = (names @ unit(general - middle).T).max(axis=1)
    return word == ANY_SUBJECT or bool(np.mean(names @ unit(subject - middle) >= best_other - 1e-3) >= 0.5)


def rivals_of(subject: Vector, classes: Matrix, general: Matrix) -> Matrix:
    """Return the rows of `general` that fit neither the subject nor any class."""
    centred = unit(general - general.mean(axis=0))
    return np.delete(general, (np.vstack([subject, classes]) @ centred.T).argmax(axis=1), axis=0)
