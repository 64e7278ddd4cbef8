"""The web server of the review page."""

import io
import logging
import secrets
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from attrtool.errors import AttrtoolError
from attrtool.inputs.images import UnreadableImage
from attrtool.pages import document
from attrtool.pages.photos import shrunk
from attrtool.review import views
from attrtool.review.guards import guard
from attrtool.review.session import Session
from attrtool.review.views import View

T = TypeVar("T")

_HOST = "127.0.0.1"
_SIDES = {"small": 360, "large": 1800}
_SCRIPTS = ("api.js", "picker.js", "questions.js", "gallery.js", "finish.js", "review.js")


@dataclass
class _Answer:
    photos: list[int]
    name: Annotated[str, msgspec.Meta(max_length=200, pattern=r"\A[^\x00-\x1f]*\Z")]  # empty takes a label back
    asked: bool = False  # it answers a question, and is not from the gallery


@dataclass
class _Undo:
    name: str
    before: dict[int, str]


@dataclass
class _Skip:
    photo: int | None = None


@contextmanager
def serving(session: Session, port: int = 0) -> Iterator[str]:
    """Serve the page on loopback while the block runs, and yield its address. Port 0 is any free one."""
    token = secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)  # it would log every address, and so the token
    try:
        listener = socket.create_server((_HOST, port))  # Werkzeug would exit, in place of raising this error
    except OSError as error:
        raise AttrtoolError(f"port {port} is in use or not allowed; choose another --port") from error
    with listener:
        server = make_server(_HOST, port, create_app(session, token), threaded=True, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield f"http://{_HOST}:{server.port}/?token={token}"
    finally:
        server.shutdown()


def create_app(session: Session, token: str) -> Flask:
    """Return the page and its requests. Photos are asked for by number, so no request names a file."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2**24
    guard(app, token)
    _add_reading(app, session)
    _add_answering(app, session)
    _add_hand_over(app, session)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(AttrtoolError)
    @app.errorhandler(OSError)
    def fail(error: Exception) -> Response:
        return Response(str(error), 404 if isinstance(error, UnreadableImage) else 409, mimetype="text/plain")

    return app


def _add_reading(app: Flask, session: Session) -> None:
    job = session.job
    title = job.folder.resolve().name
    page = document.fill(document.environment("attrtool.review"), "review", _SCRIPTS, server=True, title=title)

    @app.get("/")
    def index() -> str:
        return page

    @app.get("/status")
    def status() -> View:
        return views.status(session)

    @app.get("/question")
    def question() -> View:
        chosen = session.next_question(only_checks="checks" in request.args)
        return {"question": views.question(session, *chosen) if chosen else None}

    @app.get("/question/<int:photo>")
    def question_again(photo: int) -> View:
        _require(session.count, photo)
        return {"question": views.question(session, photo, "random" in request.args)}

    @app.get("/gallery")
    def gallery() -> View:
        if "wait" in request.args:
            session.caught_up()
        return views.gallery(session, request.args["class"])

    @app.get("/reasons/<int:photo>")
    def reasons(photo: int) -> View:
        _require(len(job.photos), photo)
        return views.explained(session, photo, regions="regions" in request.args)

    @app.get("/photo/<int:photo>/<any(small, large):size>")
    def picture(photo: int, size: str) -> Response:
        _require(len(job.photos), photo)
        headers = {"Cache-Control": "private, max-age=3600"}
        return Response(shrunk(job.photos[photo], _SIDES[size]), mimetype="image/jpeg", headers=headers)


def _add_answering(app: Flask, session: Session) -> None:
    @app.post("/answer")
    def answer() -> View:
        given = _body(_Answer)
        _require(session.count, *given.photos)
        name = given.name.strip() and session.journal.spelled(given.name.strip())
        before = session.journal.write(dict.fromkeys(given.photos, name))
        if given.asked:
            session.end_turn()
        return {"name": name, "before": before}

    @app.post("/undo")
    def undo() -> View:
        given = _body(_Undo)
        _require(session.count, *given.before)
        return {"restored": len(session.journal.write(given.before, dict.fromkeys(given.before, given.name)))}

    @app.post("/<any(skip, unskip):action>")
    def skip(action: str) -> View:
        photo = _body(_Skip).photo
        _require(session.count, photo or 0)
        (session.end_turn if action == "skip" else session.unskip)(photo)
        return {}


def _add_hand_over(app: Flask, session: Session) -> None:
    @app.get("/spreadsheet")
    def spreadsheet() -> Response:
        with tempfile.TemporaryDirectory() as folder:
            session.caught_up().opinion.write_spreadsheet(path := Path(folder) / "predictions.csv")
            return send_file(io.BytesIO(path.read_bytes()), "text/csv", as_attachment=True, download_name=path.name)

    @app.post("/hand-over")
    def hand_over() -> View:
        opinion, folder = session.caught_up().opinion, session.job.folder / "sorted"
        opinion.sort_into(folder)
        return {"folder": str(folder.resolve()), "spreadsheet": str(opinion.save().resolve())}


def _body(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except msgspec.DecodeError as error:
        abort(400, f"Not saved: {error}")


def _require(count: int, *photos: int) -> None:
    if not all(0 <= photo < count for photo in photos):
        abort(404, "There is no such photo in this job.")
