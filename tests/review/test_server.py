import io
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from PIL import Image

from attrtool.errors import AttrtoolError
from attrtool.review.server import create_app, serving
from attrtool.review.session import Session
from tests.review.drawn import BURST, CLASSES

REQUESTS = [
    "/",
    "/status",
    "/question",
    "/question/1",
    "/reasons/1",
    "/photo/1/small",
    "/spreadsheet",
    "/gallery?class=a",
]


@pytest.fixture
def client(session):
    return create_app(session, "secret").test_client()


@pytest.fixture
def ask(client):
    def send(path, body=None, status=200, **headers):
        address = f"{path}{'&' if '?' in path else '?'}token=secret"
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        response = client.open(address, method="GET" if body is None else "POST", json=body, headers=headers)
        assert response.status_code == status, response.text
        return response

    return send


def test_every_request_needs_the_token(client, ask, saved):
    for path in REQUESTS:
        ask(path)
        assert client.get(path).status_code == 403
    for query in ("", "?token=", "?token=secre", "?token=s%C3%A9cret"):
        assert client.post(f"/answer{query}", json={"photos": [1], "name": "a"}).status_code == 403
    assert saved() == {}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org:80"},
        {"Origin": "http://example.org"},
        {"Origin": "http://localhost:81"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_sites_are_refused_even_with_the_token(ask, saved, headers):
    for path in REQUESTS:
        ask(path, status=403, **headers)
    ask("/answer", {"photos": [1], "name": "a"}, status=403, **headers)
    assert saved() == {}


def test_a_tunnel_s_other_port_and_a_link_to_the_page_work(ask):
    ask("/answer", {"photos": [1], "name": "a"}, Host="localhost:9000", Origin="http://localhost:9000")
    page = ask("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")
    assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"


def test_only_the_job_s_photos_are_served_and_without_their_notes(ask, job):
    notes = Image.Exif()
    notes[270], notes[274] = "found at home", 6  # a description, and a quarter turn
    Image.new("RGB", (900, 300)).save(job.photos[1].path, "JPEG", exif=notes, comment="found at home")
    served = ask("/photo/1/small").data
    assert Image.open(io.BytesIO(served)).size == (120, 360) and b"home" not in served
    job.photos[2].path.write_text("a private note")
    for path in ("/photo/2/large", "/photo/51/small", "/photo/-1/small", "/photo/../labels.csv", "/static/review.js"):
        assert b"private" not in ask(path, status=404).data


def test_bad_answers_are_refused_whole(ask, saved):
    ask("/answer", {"photos": [1, 50], "name": "a"}, status=404)
    ask("/answer", {"photos": [-1], "name": "a"}, status=404)
    for body in ({"photos": [1]}, {"photos": [1], "name": "a\nb"}, {"photos": [1], "name": "a" * 201}, []):
        ask("/answer", body, status=400)
    assert saved() == {}


def test_undo_restores_the_earlier_label_unless_another_tab_has_changed_it(ask, saved):
    ask("/answer", {"photos": [1], "name": "grey_heron"})
    step = ask("/answer", {"photos": [1, 2, 3], "name": "(None)"}).json
    assert saved() == dict.fromkeys([1, 2, 3], "(none)")
    ask("/answer", {"photos": [3], "name": "newt"})
    assert ask("/undo", step).json == {"restored": 2}
    assert saved() == {1: "Grey heron", 3: "newt"}


def test_a_broken_labels_file_is_named_and_left_alone(ask, session):
    session.journal.path.write_text(broken := 'image,class\n"unsorted/1.png,a\n')
    assert "labels.csv, line 2" in ask("/answer", {"photos": [1], "name": "a"}, status=409).text
    assert session.journal.path.read_text() == broken


def test_a_gallery_has_a_tile_a_burst_and_the_least_certain_first(ask, session):
    ask("/answer", {"photos": [30], "name": CLASSES[0]})
    session.caught_up()
    *guessed, last = ask(f"/gallery?class={CLASSES[0]}").json["tiles"]
    assert (last["id"], last["verdict"]) == (30, "labelled")
    assert [tile["confidence"] for tile in guessed] == sorted(tile["confidence"] for tile in guessed)
    assert [[tile["id"], *tile["shots"]] for tile in guessed if tile["shots"]] == [BURST]


def test_the_hand_over_waits_for_the_last_answer(ask, job):
    job.may_learn.clear()
    ask("/answer", {"photos": [1, 2], "name": "newt"})
    threading.Timer(0.05, job.may_learn.set).start()
    assert ask("/spreadsheet").text == Path(ask("/hand-over", {}).json["spreadsheet"]).read_text() == "2 labels"


def test_it_listens_on_loopback_with_a_new_token_and_names_a_port_in_use(session, job):
    with serving(session) as first, serving(Session(job)) as second:
        assert urlsplit(first).hostname == "127.0.0.1" and urlsplit(first).query != urlsplit(second).query
        assert requests.get(first).ok
        with pytest.raises(AttrtoolError, match="choose another --port"), serving(session, urlsplit(first).port):
            pass
