import numpy as np

from attrtool.arrays import unit
from attrtool.review import bursts


def first_shots(features, groups, classes=None):
    return bursts.first_shots(features, groups, np.zeros(len(groups)) if classes is None else classes)


def scattered(count, spread, seed=0):
    """Return unit rows around one point, at cosine distances of about spread ** 2 from each other."""
    return unit(np.eye(256)[0] + spread / 16 * np.random.default_rng(seed).normal(size=(count, 256)))


def test_near_duplicates_join_their_first_shot_across_blocks():
    rows = scattered(600, 1)
    rows[[7, 599]] = unit(rows[3] + scattered(2, 0.1, seed=1) - np.eye(256)[0])
    assert {photo: first for photo, first in enumerate(first_shots([rows], [""] * 600)) if photo != first} == {
        7: 3,
        599: 3,
    }


def test_a_large_folder_is_compared_a_class_at_a_time(monkeypatch):
    monkeypatch.setattr(bursts, "_MOST_COMPARED", 50)
    rows = scattered(100, 1)
    rows[[50, 98]], rows[99] = rows[2], rows[1]
    firsts = first_shots([rows], [""] * 100, np.arange(100) % 2)
    assert {photo: first for photo, first in enumerate(firsts) if photo != first} == {50: 2, 98: 2, 99: 1}


def test_both_encoders_have_a_say():
    blind, seeing = scattered(40, 1), scattered(40, 1, seed=1)
    blind[1] = blind[0]
    assert first_shots([blind], [""] * 40)[1] == 0
    assert first_shots([blind, seeing], [""] * 40)[1] == 1


def test_a_fixed_camera_is_no_burst_but_its_copies_are():
    rows = scattered(60, 0.15)
    rows[30:] = rows[0]
    assert first_shots([rows], [""] * 60).tolist() == [*range(30), *[0] * 30]


def test_a_small_class_of_like_things_is_no_burst():
    rows = scattered(40, 1)
    rows[:6] = scattered(6, 0.15)
    assert first_shots([rows], [""] * 40)[:6].tolist() == [0] * 6
    assert first_shots([rows], [""] * 40, np.arange(40) // 6)[:6].tolist() == [*range(6)]


def test_a_slow_pan_does_not_chain_into_one_burst():
    angles = np.arange(60) * 0.05
    firsts = first_shots([np.stack([np.cos(angles), np.sin(angles)], axis=1)], [""] * 60)
    assert 2 < np.bincount(firsts).max() < 10


def test_a_table_s_groups_beat_the_looks():
    rows = scattered(5, 1)
    rows[[1, 4]] = rows[0]
    assert first_shots([rows], ["a", "b", "a", "", ""]).tolist() == [0, 1, 0, 3, 4]
    assert first_shots([rows], ["a"] * 5).tolist() == [0] * 5
