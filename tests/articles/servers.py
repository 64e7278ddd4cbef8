"""Servers on loopback: a real MediaWiki, and a stub that can misbehave or relay to it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

MEDIAWIKI = Path(os.environ.get("ATTRTOOL_MEDIAWIKI", "/usr/share/mediawiki"))
IS_INSTALLED = bool(shutil.which("php")) and (MEDIAWIKI / "api.php").exists()

SETTINGS = """
$wgPingback = false; $wgUseInstantCommons = false; $wgEnableEmail = false; $wgJobRunRate = 0;
$wgCacheDirectory = __DIR__ . '/cache';
$wgRightsText = 'Test licence';
$wgRightsUrl = 'https://example.org/licence';
// Debian doesn't bundle Disambiguator. As there, __DISAMBIG__ sets the page prop "disambiguation".
$wgExtensionMessagesFiles['DisambigMagic'] = __DIR__ . '/magic.php';
$wgHooks['GetDoubleUnderscoreIDs'][] = static function ( &$ids ) { $ids[] = 'disambiguation'; };
if ( !file_exists( __DIR__ . '/no-extracts' ) ) { wfLoadExtension( 'TextExtracts' ); }
"""


def xml_dump(pages, header='<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">'):
    body = "".join(
        f"<page><title>{escape(title)}</title><revision><timestamp>2024-05-06T07:08:09Z</timestamp>"
        f"<text>{escape(text)}</text></revision></page>\n"
        for title, text in pages.items()
    )
    return f"{header}\n{body}</mediawiki>\n"


@contextmanager
def mediawiki(site, pages):
    """Serve a new wiki that holds the pages. Yields its `url`, its XML `dump` and its `folder`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = os.environ | {"MW_CONFIG_FILE": str(site / "LocalSettings.php")}

    def maintain(script, *arguments):
        command = ["php", MEDIAWIKI / "maintenance" / script, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for folder in ("data", "cache"):
        (site / folder).mkdir()
    maintain(
        "install.php",
        *("--dbtype", "sqlite", "--dbpath", site / "data", "--dbname", "wiki", "--confpath", site),
        *("--server", f"http://{address}", "--scriptpath", "", "--lang", "en", "--skins", "Vector"),
        *("--extensions", "Cite", "--pass", secrets.token_hex(16), "TestWiki", "Admin"),
    )
    with (site / "LocalSettings.php").open("a") as settings:
        settings.write(SETTINGS)
    (site / "magic.php").write_text('<?php $magicWords = ["en" => ["disambiguation" => [1, "__DISAMBIG__"]]];')
    templates_first = dict(sorted(pages.items(), key=lambda page: not page[0].startswith("Template:")))
    (site / "pages.xml").write_text(xml_dump(templates_first), encoding="utf-8")
    maintain("importDump.php", site / "pages.xml")
    maintain("runJobs.php")
    (site / "dump.xml").write_bytes(maintain("dumpBackup.php", "--current", "--quiet"))
    command = ["php", "-d", "opcache.enable_cli=1", "-S", address, "-t", MEDIAWIKI]
    with (site / "server.log").open("wb") as log, subprocess.Popen(command, env=environment, stderr=log) as server:
        try:
            while b"started" not in (site / "server.log").read_bytes():
                assert server.poll() is None, (site / "server.log").read_text()
                time.sleep(0.02)
            yield SimpleNamespace(url=f"http://{address}/api.php", dump=site / "dump.xml", folder=site)
        finally:
            server.terminate()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.seen.append(SimpleNamespace(query=self.query, headers=self.headers))
        with suppress(ConnectionError):
            (self.server.script.pop(0) if self.server.script else self.server.usual)(self)

    def reply(self, body, status=200, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def stub(usual):
    """Serve each request with the next function of the server's `script`, or else with `usual`. `seen` logs them."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.usual, server.script, server.seen = usual, [], []
        server.url = f"http://127.0.0.1:{server.server_port}/api.php"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def plain_wiki(texts):
    """Return a stand-in for a wiki with no redirects and no search hits, which answers at once."""

    def answer(request):
        pages = [
            {"ns": 0, "title": title}
            | ({"pageid": number + 1, "extract": texts[title]} if title in texts else {"missing": True})
            for number, title in enumerate(filter(None, request.query.get("titles", "").split("|")))
        ]
        request.reply({"batchcomplete": True, "query": {"pages": pages}})

    return answer
