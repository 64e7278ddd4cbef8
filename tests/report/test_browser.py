import pypdfium2
import pytest

from tests import awkward_job, browsers


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def address(cli, awkward, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    cli("report", awkward / "work", "--images", awkward / "photos", "-o", path)
    return path.as_uri()


@pytest.fixture
def page(browser, address):
    with browsers.watched(browser, address, address, offline=True) as page:
        yield page


def test_the_search_for_a_class_is_forgiving(page):
    for query in ("Wilson Warbler", "Wilson's Warbler", "warbler, wilsons", "wilsonwarbler", "warbelr", "GRAY"):
        page.fill("#class-search", query)
        assert page.locator(".class h3").all_text_contents() == ["Wilson Warbler"], query
    names = page.locator(".class .thumb > :last-child").all_text_contents()
    assert names and {int(name[:-4]) // awkward_job.EACH for name in names} == {3}
    page.fill("#class-search", "no such word (")
    assert page.inner_text("#class-count") == "0 of 24 classes"


def test_the_vocabulary_is_searched_and_sorted(page):
    page.click("#vocabulary .more")
    word = page.locator(".attribute h3").last.inner_text()
    page.fill("#attribute-search", f" {word.upper()}")
    assert page.locator(".attribute h3").first.inner_text() == word
    page.fill("#attribute-search", "")
    page.select_option("#attribute-order", "worst")
    areas = [int(text.split()[1]) for text in page.locator(".attribute header .source").all_text_contents()]
    assert len(areas) > 1 and areas == sorted(areas)


def test_names_and_notes_stay_text_and_quotes_have_their_credit(page):
    page.fill("#class-search", "onerror")
    assert f"Text from {awkward_job.MARKUP[1]} (CC BY-SA 4.0)" in page.inner_text(".class")
    for text in ("<b>a film</b>", "<u>Other</u>", "{{7*7}}", awkward_job.MARKUP[1]):
        assert text in page.inner_text("#articles")
    page.fill("#class-search", "<script>")
    page.locator(".class .thumb").first.click()
    assert page.locator("script").count() == 2
    assert page.locator("u, s, q i, .description i, img[onerror]").count() == 0
    links = page.locator("a:not([href^='#'])").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert set(links) == {'https://example.org/"a"'}


def test_every_mistake_opens_by_keyboard_with_its_name_and_reasons(page):
    count, opened = int(page.inner_text("#mistake-count").split()[0]), set()
    page.focus("#mistake-search")
    for key in ("Tab", "Enter", *["ArrowRight"] * count):
        page.keyboard.press(key)
        opened.add(page.text_content("#viewer-name"))
    assert len(opened - {""}) == count > 3
    assert "wrong: it is" in page.inner_text("#viewer") and page.locator("#viewer .reasons li").count()
    shape = page.locator("#viewer .frame").bounding_box()
    assert shape["width"] > 500 and shape["width"] / shape["height"] == pytest.approx(4 / 3, abs=0.01)
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.matches('#mistake-list > :first-child')")


def test_show_more_takes_the_keyboard_to_the_first_new_item(page):
    for more, first in (
        ("#classes .more", "#class-list > :nth-child(7)"),
        ("#predictions .more", "#new-list > :nth-child(13)"),
        ("#articles .unfold", ".changes tr:nth-child(9)"),
    ):
        page.press(more, "Enter")
        assert page.evaluate("selector => document.activeElement.matches(selector)", first)


def test_printing_drops_no_row_or_card_and_says_what_else_it_drops(page):
    text = "".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf()))
    assert text.count("Learned from") == 24
    assert " ".join(text.split()).count("no licence recorded") == 23
    assert "(36 not shown)" in text  # of the 48 new photos


@pytest.mark.parametrize("width", [320, 1600])
def test_nothing_is_wider_than_the_window(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_firefox_shows_the_cards_and_enlarges_a_photo(address, tmp_path):
    with browsers.firefox(tmp_path / "profile") as tab:
        tab.goto(address)
        tab.wait_for(".class .thumb", "node.focus() ?? true")
        tab.press(" ")
        tab.wait_for("#viewer[open] img", "node.naturalWidth && node.width > 300")
