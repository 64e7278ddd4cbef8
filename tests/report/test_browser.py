import shutil

import pytest

_FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is missing; install the dev extra")
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program, args=_FLAGS.split())
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def address(cli, awkward, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    cli("report", awkward.folder, "--images", awkward / "photos", "-o", path)
    return path.as_uri()


@pytest.fixture
def page(browser, address):
    """The open report. No test may cause a console message, an error, a dialog or a request."""
    page, troubles, requests = browser.new_page(offline=True), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert troubles == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def shown(page):
    return page.locator(".attribute h3").all_text_contents()


def test_the_vocabulary_is_searched_and_sorted(page):
    first = shown(page)
    page.click("#more")
    word = shown(page)[-1]
    assert word not in first
    page.fill("#search", f" {word.upper()}")
    assert shown(page)[0] == word
    page.fill("#search", "no such word (")
    assert shown(page) == []
    assert page.inner_text("#count").startswith("0 of ")
    page.fill("#search", "")
    assert shown(page) == first
    page.select_option("#order", "worst")
    areas = [int(text.split()[1]) for text in page.locator(".attribute header .source").all_text_contents()]
    assert areas == sorted(areas)


def test_a_class_named_script_stays_text(page):
    page.fill("#search", "<script>")
    page.locator(".attribute summary").first.click()
    assert page.locator(".attribute .chip").first.inner_text() == "<script>"
    for section in ("#mistakes", "#articles"):
        assert "</script><img src=x onerror=alert(1)>" in page.inner_text(section)
    for text in ("<b>a film</b>", "<u>Other</u>", "<s>yeti</s>", "{{7*7}}"):
        assert text in page.inner_text("#articles")
    assert page.locator("script").count() == 2
    assert page.locator("u, s, q i, img[onerror]").count() == 0
    links = page.locator("main a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert links == ['https://example.org/"a"']


def test_every_picture_loads_and_tables_unfold(page):
    assert page.locator(".photos img").count() and page.locator(".example img").count()
    page.wait_for_function("() => [...document.images].every(image => image.complete)")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    before = page.locator("#articles tr:visible").count()
    page.click("#articles .unfold")
    assert page.locator("#articles tr:visible").count() == before + 16


@pytest.mark.parametrize("width", [320, 1600])
def test_nothing_is_wider_than_the_window(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
