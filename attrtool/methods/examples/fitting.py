"""One fit to everything that a job has: texts, labelled photos of any classes, and unlabelled photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, softmax, spans, unit
from attrtool.artifacts.features import row_digests
from attrtool.methods.examples import space, unknown
from attrtool.methods.examples.labelled import Evidence, fit_evidence
from attrtool.methods.examples.learned import FolderMemory, Learned
from attrtool.methods.folders import graph, naming, shares
from attrtool.methods.folders.memory import floor_of
from attrtool.methods.folders.neighbours import Index
from attrtool.methods.folders.sorting import FEWEST_PHOTOS, sort_folder
from attrtool.methods.prototypes.similarity import View

NONE, UNLABELLED = -1, -2
_REPEAT = 0.95  # the cosine, about the job's centre, above which two photos are shots of one thing
_PLAINLY_FOREIGN = 0.93
_SUPERSEDED, _OUTNUMBERED = 0.8, 3  # at most, and how fast that falls with the share of labelled photos
_BLOCK_ROWS = 4096
_NEARLY_EMPTY = 0.5  # of the mean number of photos a class


@dataclass
class Job:
    """Photos, and what the texts say of them."""

    matrices: Sequence[Matrix]  # an encoder each, of (photos, its width)
    labels: Indices  # a class, NONE or UNLABELLED
    text: Matrix  # (photos, classes) logits
    rival: Vector  # (photos,) the best logit of a general word
    subject: Vector  # (photos,) the logit of the word for what all classes are
    views: Mapping[str, View] = field(default_factory=dict)  # of the classes' descriptions

    def take(self, rows: Indices) -> "Job":
        """Return some of the photos, without their matrices."""
        return Job([], self.labels[rows], self.text[rows], self.rival[rows], self.subject[rows], self.views)


def _fixed_order(job: Job) -> Indices:
    """Return the photos sorted by their content, each once, so that nothing depends on how they came."""
    digests = np.zeros(len(job.labels), np.uint64)
    for span in spans(len(digests), 4096):
        digests[span] = row_digests(np.hstack([matrix[span] for matrix in job.matrices]))
    return np.unique(np.c_[digests.view(np.int64), job.labels], axis=0, return_index=True)[1]


def _repeats(points: Matrix, labels: Indices) -> Mask:
    """Return the photos that nearly repeat an earlier one with the same label, as in a burst."""
    places = np.arange(len(points))
    centred = np.ascontiguousarray(unit(points - np.append(points[:, :-1].mean(axis=0), np.float32(0)))[:, :-1])
    found, cosines = Index(centred, cells_searched=1).nearest_others(places, graph.NEIGHBOURS)
    repeats: Mask = ((cosines > _REPEAT) & (found < places[:, None]) & (labels[found] == labels[:, None])).any(axis=1)
    return repeats


def fit(job: Job, candidates: Indices | None = None) -> Learned:
    """Learn from a job. If `candidates` is given, the unlabelled photos are taken to show only those classes."""
    classes = job.text.shape[1]
    candidates = np.arange(classes) if candidates is None else candidates
    matrices, order, limits = job.matrices, _fixed_order(job), unknown.Limits()
    job = job.take(order)
    leads = job.text.max(axis=1) - job.rival
    limits.fit_lead(leads[job.labels >= 0])
    # Photos that are plainly foreign have no part in shaping the space.
    plausible = (job.labels >= 0) | ((job.labels == UNLABELLED) & (limits.by_lead(leads) < _PLAINLY_FOREIGN))
    spanned = plausible | (job.labels == NONE)
    axes = space.fit_axes(matrices, order[spanned], job.labels[spanned])
    points = axes.project(matrices)[order]
    del matrices  # here and below: at a million photos, each copy takes a gigabyte or two
    distinct = ~_repeats(points, job.labels) if len(points) else plausible
    known, loose = (np.flatnonzero(distinct & mask) for mask in (job.labels >= 0, job.labels == UNLABELLED))
    shaping = distinct & plausible
    cells = np.ix_(shaping & (job.labels < 0), candidates)
    variation = space.variation_of(points[shaping], np.flatnonzero(job.labels[shaping] < 0), softmax(job.text[cells]))
    whitening, evidence = fit_evidence(points[known], job.labels[known], job.text[known], variation, job.views)
    width = points.shape[1] - 1
    learned = Learned(
        axes=axes,
        whitening=whitening,
        evidence=evidence,
        looks=np.zeros((classes, width), np.float32),
        shifts=np.zeros(classes, np.float32),
        memory=FolderMemory.empty(width, classes),
        examples=points[known],
        pardons=unknown.pardons_of(leads[known]),
        rejected=whitening.apply(points[job.labels == NONE]),
        limits=limits,
    )
    if len(np.unique(job.labels[known])) == classes:  # else a photo of another class may rightly be like none of them
        nearness = Index(unit(points[known])[:, :-1]).nearest_others(np.arange(len(known)), 1)[1]
        limits.fit_sign(unknown.NEARNESS, nearness.ravel())
    if len(loose) < FEWEST_PHOTOS:
        limits.fit_sign(unknown.LEVEL, evidence.held_levels)
        return learned
    rows = np.r_[loose, known[np.isin(job.labels[known], candidates)]]
    job, points = job.take(rows), points[rows]
    signs = np.concatenate(
        [
            learned.signs(learned.see_points(points[span]), job.text[span], job.rival[span], candidates)
            for span in spans(len(points), _BLOCK_ROWS)
        ]
    )
    points = whitening.apply(points)
    return _with_folder(learned, points, signs, job, candidates)


def _with_folder(learned: Learned, rows: Matrix, signs: Matrix, job: Job, candidates: Indices) -> Learned:
    """Add what the unlabelled photos teach, given their whitened rows and their own signs of being foreign.

    The job has those photos, and the labelled ones of the candidates.
    """
    alone, loose = learned.evidence.logits(rows, job.text)[:, candidates], job.labels < 0
    found, cosines = Index(unit(rows)).nearest_others(np.arange(len(rows)), graph.NEIGHBOURS)
    signs = graph.join(found, cosines, alone).holding(~loose).smooth(signs)
    learned.limits.fit_sign(unknown.LEVEL, signs[loose & (learned.limits.unknown(signs) < 0.5), unknown.LEVEL])
    foreign = learned.limits.unknown(signs)
    wanted, coincidence = _wanted_by_empty_class(foreign, alone)
    signs[wanted, unknown.PARDON] += coincidence
    belongs = ~loose | (foreign < 0.5) | wanted
    memory = FolderMemory(rows, np.zeros(job.text.shape, np.float16), floor_of(cosines), signs)
    learned = replace(learned, memory=memory)
    if np.count_nonzero(belongs & loose) < FEWEST_PHOTOS:
        return learned

    places = np.maximum(np.cumsum(belongs) - 1, 0)
    found, cosines = places[found[belongs]], np.where(belongs[found], cosines, -1)[belongs]
    labels = np.where(loose, -1, np.searchsorted(candidates, job.labels))[belongs]
    if not belongs.all():
        rows, alone = rows[belongs], alone[belongs]
    say = naming.say_of_texts((job.text.max(axis=1) - job.subject)[belongs])
    told = alone
    if (labels >= 0).any():
        superseded = _superseded(labels, alone, job.text[np.ix_(belongs, candidates)])
        told = alone - superseded * learned.evidence.examples(rows)[:, candidates]
    sorting = sort_folder(rows, told, labels, found, cosines, say)
    memory.logits[np.ix_(belongs, candidates)], kept = sorting.remainders(rows, alone), sorting.kept
    learned.looks[candidates], learned.shifts[candidates] = kept * sorting.directions, kept * sorting.offsets
    return _scaled(learned, kept)


def _superseded(labels: Indices, logits: Matrix, text: Matrix) -> float:
    """Return the share of the labelled photos' own term to leave out while a folder is sorted.

    A full folder shows a class's look better than a photo or two do, if the texts can find it. Labelled photos still
    anchor their clusters, but likeness to them would let their classes overrun those that have no label yet.
    """
    loose = int(np.count_nonzero(labels < 0))
    crowd, share = loose / shares.classes_present(softmax(logits).mean(axis=0)), loose / len(labels)
    return _SUPERSEDED * shares.density(crowd) * share**_OUTNUMBERED * float(softmax(text).max(axis=1).mean())


def _wanted_by_empty_class(foreign: Vector, logits: Matrix) -> tuple[Mask, float]:
    """Return the likely foreign photos whose best class has hardly any others, as when farmland passes for a texture.

    Also return the log-odds against strangers choosing just such a class, which are high if few classes are empty.
    """
    best, belong = logits.argmax(axis=1), foreign < 0.5
    counts = np.bincount(best[belong], minlength=logits.shape[1])
    empty = counts <= _NEARLY_EMPTY * counts.mean()
    return empty[best] & ~belong & (foreign < _PLAINLY_FOREIGN), float(np.log(len(empty) / max(empty.sum(), 1)))


def _scaled(learned: Learned, kept: np.float32) -> Learned:
    """Return the model with a photo's own evidence weighed down, since its neighbours now speak too."""
    old = learned.evidence
    evidence = Evidence(
        float(kept * old.text_weight), kept * old.directions, kept * old.offsets, kept * old.bias, old.held_levels
    )
    learned.memory.signs[:, unknown.LEVEL] *= kept
    learned.limits.cuts[unknown.LEVEL] *= kept
    learned.limits.slopes[unknown.LEVEL] /= kept
    return replace(learned, evidence=evidence)
