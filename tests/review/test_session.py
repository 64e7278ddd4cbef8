from concurrent.futures import ThreadPoolExecutor

import pytest

from attrtool.errors import AttrtoolError
from attrtool.review.session import CHECK_EVERY, Session
from tests.review.drawn import BURST, CLASSES


def answer_all(session, job):
    asked = []
    while question := session.next_question():
        asked.append(question)
        session.journal.write({question[0]: CLASSES[job.truth[question[0]]]})
        session.end_turn()
    return asked


def test_each_burst_is_asked_about_once_and_every_fifth_question_is_random(session, job):
    asked = answer_all(session, job)
    assert sorted(photo for photo, _ in asked) == sorted({*range(len(job.truth))} - {*BURST[1:]})
    assert [is_random for _, is_random in asked] == [turn % CHECK_EVERY == 0 for turn in range(1, 49)]
    assert session.accuracy().checks == 48 // CHECK_EVERY


def test_questions_do_not_wait_for_the_model_which_then_follows(session, job):
    job.may_learn.clear()
    assert len(answer_all(session, job)) == 48
    assert session.is_learning() and not session.fit.labels
    job.may_learn.set()
    assert len(session.caught_up().labels) == 48


def test_scripts_get_the_page_s_questions(session):
    session.journal.write({BURST[1]: CLASSES[0]})
    listed = session.worth_asking(100)
    assert listed[0] == session.next_question()[0]
    assert len(set(listed)) == 47 and not {*BURST} & {*listed}


def test_a_check_is_judged_by_the_guess_before_its_answer_and_a_burst_counts_once(session, job):
    while question := session.next_question(only_checks=True):
        photo = question[0]
        assert session.next_question(only_checks=True) == question
        session.journal.write(dict.fromkeys([photo, *session.shots(photo)], f"kind {photo}"))
        assert session.caught_up().guesses[photo] == f"kind {photo}"
    accuracy = Session(job).accuracy()
    assert (accuracy.checks, accuracy.right) == (48, 0)


def test_skips_outlast_a_restart_and_can_be_asked_again(session, job):
    photo, _ = session.next_question()
    session.end_turn(skipped=photo)
    later = Session(job)
    assert later.skipped() == 1 and photo not in later.worth_asking(100)
    later.unskip()
    assert later.worth_asking(1) == [photo]


def test_two_reviews_at_once_lose_no_answer(session, job, saved):
    journals = [session.journal, Session(job).journal]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda photo: journals[photo % 2].write({photo: CLASSES[photo % 4]}), range(24)))
    assert saved() == journals[0].read() == journals[1].read() == {photo: CLASSES[photo % 4] for photo in range(24)}


def test_labels_stay_good_when_the_project_is_moved(session, job):
    session.journal.write({1: "newt"})
    assert session.journal.path.read_text() == "image,class\nunsorted/1.png,newt\n"


def test_a_person_s_edits_are_followed_and_kept(session, job, saved):
    edited = "class;note;image\r\nwilson warbler;seen twice;unsorted/20.png\r\nNewt;;elsewhere/99.png\r\n"
    session.journal.path.write_bytes(edited.encode())
    assert session.caught_up().labels == {20: CLASSES[0]}
    session.journal.write({21: CLASSES[3]})
    assert session.journal.path.read_text().splitlines()[:3] == edited.splitlines()
    assert saved() == {20: "wilson warbler", 99: "Newt", 21: CLASSES[3]}


def test_a_failed_fit_is_told_and_blocks_the_hand_over_until_it_is_mended(session, job, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(job, "learn", lambda labels: 1 / 0)
        session.journal.write({1: CLASSES[0]})
        with pytest.raises(AttrtoolError, match="could not follow the labels: division by zero"):
            session.caught_up()
    session.journal.write({2: CLASSES[0]})
    assert len(session.caught_up().labels) == 2
