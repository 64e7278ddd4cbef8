from attrtool.review.server import serving
from tests import browsers
from tests.review.drawn import CLASSES

ENTER, ESCAPE = "\ue007", "\ue00c"


def test_a_review_by_keyboard(session, saved, tmp_path):
    with serving(session) as address, browsers.firefox(tmp_path / "profile") as tab:

        def press(*steps):
            for keys in steps:
                tab.press(keys)
                tab.wait_for("main[aria-busy=false]")

        tab.goto(address)
        tab.wait_for("main[aria-busy=false] #asked-photo img", "node.naturalWidth && node.width > 300")
        press("n", "o", f"heron{ENTER}", "1", "u")
        assert list(saved().values()) == ["(none)", CLASSES[1]]
        press("z")
        tab.wait_for("#viewer .region", "node.offsetWidth > 100")
        press(ESCAPE, "g", " ", "c")
        assert list(saved().values())[2:] == [CLASSES[0]]
        press("f", "s")
        assert (tmp_path / "predictions.csv").read_text() == "3 labels"
