"""The lines about a folder as a whole, with which `run` ends."""

from attrtool.pipeline.findings import findings


def rows(count, name, verdict, word=""):
    return [{"class": name, "verdict": verdict, "looks_like": word}] * count


def test_large_groups_that_fit_no_note_and_absent_classes_are_named():
    answers = rows(30, "Elk", "sure") + rows(24, "Bear", "unknown", "boar") + rows(2, "Elk", "unknown", "turkey")
    assert findings(answers + rows(1, "Fox", "labelled"), ["Bear", "Elk", "Fox"]) == [
        "24 photos fit no note, and look like: boar",
        "No photo seems to show: 'Bear'",
    ]


def test_notes_that_know_nothing_are_said_to_and_call_no_class_absent():
    (line,) = findings(rows(40, "Elk", "doubtful"), ["Bear", "Elk"])
    assert line.startswith("The notes can't tell these classes apart") and "answers" in line


def test_a_few_photos_say_nothing_of_the_classes():
    assert findings(rows(3, "Elk", "doubtful") + rows(2, "Elk", "sure"), ["Bear", "Elk"]) == []
