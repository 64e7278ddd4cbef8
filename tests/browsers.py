"""Real browsers for the tests of the pages."""

import json
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

import pytest

_FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is missing; install the dev extra")
    program = _program("chromium", "chromium-browser", "google-chrome")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program, args=_FLAGS.split())
        yield launched
        launched.close()


@contextmanager
def watched(browser, address, home, **options):
    """Yield an open page. It must cause no error, no alert, and no request for an address outside `home`."""
    page, troubles, requests = browser.new_page(**options), [], []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: "Failed to load" in message.text or troubles.append(message))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert not troubles, list(map(str, troubles))
    assert [url for url in requests if not url.startswith(("data:", home))] == []


class FirefoxTab:
    """Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi to the system's."""

    def __init__(self, connection):
        self.connection = connection
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]  # the first tab has no focus

    def send(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.connection.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send(
            "input.performActions", context=self.context, actions=[{"type": "key", "id": "a", "actions": actions}]
        )

    def wait_for(self, selector, condition="true"):
        """Wait until an element, `node` in the condition, is there and meets it."""
        script = f"""new Promise((done) => setInterval(() => {{
            const node = document.querySelector({json.dumps(selector)});
            if (node && ({condition})) done();
        }}, 20))"""
        self.send("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)


@contextmanager
def firefox(profile):
    websocket = pytest.importorskip("websocket", reason="websocket-client is missing; install the dev extra")
    command = [_program("firefox-esr", "firefox"), "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')  # it makes no calls home
    with subprocess.Popen([*command, "about:blank"], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with closing(websocket.create_connection(f"{address}/session", 60, suppress_origin=True)) as connection:
                yield FirefoxTab(connection)
        finally:
            process.terminate()
