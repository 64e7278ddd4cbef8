"""The page in Chromium."""

import pytest

from attrtool.review.server import serving
from tests import browsers
from tests.review.drawn import BURST, CLASSES

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser, session):
    with serving(session) as address:
        yield lambda **options: browsers.watched(browser, address, address.partition("?")[0], **options)


@pytest.fixture
def page(tab):
    with tab() as page:
        yield settled(page)


def settled(page):
    page.wait_for_selector("main[aria-busy=false]")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def asked(page):
    return int(page.inner_text("#asked-about .name").removesuffix(".png"))


def test_keys_answer_skip_and_undo_even_after_a_reload(page, job, session, saved):
    first, second_choice = asked(page), page.locator(".answer b").nth(1).inner_text()
    press(page, "2")
    assert list(saved()) == [first] and saved()[first].replace("001.Wilson_", "Wilson ") == second_choice
    second = asked(page)
    press(page, "n")
    assert saved()[second] == "(none)"
    skipped = asked(page)
    press(page, "s")
    assert asked(page) not in (first, second, skipped) and len(saved()) == 2
    page.reload()
    for photo, left in ((skipped, 2), (second, 1), (first, 0)):
        press(settled(page), "u")
        assert (asked(page), len(saved())) == (photo, left)
    page.keyboard.down("1")
    for _ in range(3):
        settled(page).keyboard.down("1")  # held down
    assert list(saved()) == [first]


def test_any_class_is_found_by_typing_and_a_new_one_is_added(page, saved):
    for typed, name in (("warbler wilson's", CLASSES[0]), ("GRAY", CLASSES[1]), ("heorn", CLASSES[1]), ("<b>Ñu",) * 2):
        photo = asked(page)
        press(page, "o")
        page.keyboard.type(typed)
        press(page, "Enter")
        assert saved()[photo] == name
    press(page, "g")
    page.locator("#class-list button", has_text="<b>Ñu").click()
    assert settled(page).inner_text("#class-about h1") == "<b>Ñu"


def test_names_and_notes_stay_text_and_reasons_are_marked_on_the_photo(page):
    for text in (CLASSES[2], "<u>", "Text from <s>Title</s> (CC0)"):
        assert text in page.inner_text("#choices")
    press(page, "z")
    region, photo = (page.locator(f"#viewer {part}").bounding_box() for part in (".region", ".frame"))
    assert photo["width"] > 600 and photo["width"] / photo["height"] == pytest.approx(96 / 64, abs=0.01)
    assert region["x"] == pytest.approx(photo["x"] + photo["width"] / 2, abs=1)
    assert region["y"] == pytest.approx(photo["y"] + photo["height"] / 4, abs=1)
    assert "It has a <u>red</u> crest." in page.inner_text("#viewer")
    assert page.locator("u, s, img[onerror]").count() == 0


def test_a_class_without_photos_to_compare_keeps_its_layout(page):
    page.evaluate("document.querySelector('.choice .examples').remove()")
    card, name, why = (page.locator(part).first.bounding_box() for part in (".choice", ".answer", ".why"))
    assert name["width"] > 0.9 * card["width"] and why["y"] >= name["y"] + name["height"]


def test_a_burst_gets_one_answer_but_for_the_shots_that_are_unticked(page, session, saved):
    session.journal.write(dict.fromkeys(range(1, 48), "newt"))
    page.reload()
    settled(page).locator("#shots input").last.uncheck()
    press(page, "n")
    assert [photo for photo, name in saved().items() if name == "(none)"] == BURST[:2]
    assert page.is_visible("#no-question")


def test_the_gallery_confirms_and_moves_many_by_keyboard(page, saved):
    press(page, "g")
    names = page.locator(".tile").evaluate_all("tiles => tiles.map(tile => tile.title)")
    photos = [int(name[9:-4]) for name in names]
    press(page, "Space", "ArrowRight", "ArrowRight", "Space", "m")
    page.keyboard.type("heron")
    press(page, "Enter")
    assert saved() == dict.fromkeys([photos[0], photos[2]], CLASSES[1])
    press(page, "z", "Escape")
    assert page.evaluate("document.activeElement.matches('.tile input')")
    press(page, "u", "a", "c")
    assert saved() == dict.fromkeys([*photos, *BURST], CLASSES[0])
    press(page, "a", "r")
    assert saved() == {}
    press(page, "j")
    assert page.inner_text("#class-about h1") == CLASSES[1]


def test_random_checks_lead_to_an_estimate_and_the_results(page, job):
    press(page, "f", "c", *"1" * 10)
    page.wait_for_selector("#estimate .headline")
    assert "10 of 10 checks" in page.inner_text("#estimate")
    with page.expect_download() as download:
        press(page, "d")
    assert download.value.suggested_filename == "predictions.csv"
    press(page, "s")
    assert str(job.folder / "sorted") in page.inner_text("#sorted")


def test_an_answer_that_cannot_be_saved_keeps_its_question(page, session):
    photo = asked(page)
    session.journal.path.mkdir()
    press(page, "1")
    assert asked(page) == photo and "labels.csv" in page.inner_text("#problem")


def test_a_phone_beside_another_tab(tab, page, saved):
    with tab(**PHONE) as phone:
        settled(phone).locator(".answer").first.tap()
        first = list(settled(phone) and saved())
        phone.tap("#none")
        settled(phone)
        press(page, "n")  # it still shows the first question
        assert list(saved().values()) == ["(none)"] * 2 and asked(page) not in saved() and first[0] in saved()
        for view in ("gallery", "finish", "questions"):
            phone.tap(f"nav [href='#{view}']")
            assert settled(phone).evaluate("document.documentElement.scrollWidth") <= 360
