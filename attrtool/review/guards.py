"""Who may talk to the server: the user's own browser, on the page that the printed address opens."""

import secrets
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

# Any port will do, since an SSH tunnel may end at another. A site that points its own name here is refused.
_OWN_NAMES = ("127.0.0.1", "localhost", "::1")


def guard(app: Flask, token: str) -> None:
    """Make every request of the app need the token, and refuse those that another site caused."""

    @app.before_request
    def check() -> None:
        if urlsplit(f"//{request.host}").hostname not in _OWN_NAMES:
            abort(403, "This page answers only at 127.0.0.1 or localhost.")
        is_foreign = request.headers.get("Origin", request.host_url[:-1]) != request.host_url[:-1]
        is_foreign |= request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        is_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"  # as from a notebook
        if is_foreign and not is_link:
            abort(403, "Requests from other sites are refused.")
        # It is no cookie, because a browser would send that to every other port of this machine.
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that `attrtool review` printed. Each start has a new one.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers.setdefault("Cache-Control", "no-store")
        return response
