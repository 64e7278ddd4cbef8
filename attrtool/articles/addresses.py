"""The addresses of wikis and of their pages."""

import re
from urllib.parse import quote, urlsplit

from attrtool.errors import AttrtoolError

WIKIPEDIA = "wikipedia"
WIKIMEDIA_LICENCE = "Creative Commons Attribution-Share Alike 4.0"

_WIKIMEDIA = re.compile(
    r"(.+\.)?(wik(ipedia|imedia|tionary|ibooks|iquote|isource|inews|iversity|ivoyage|idata)|mediawiki)\.org\.?"
)


def api_url(source: str, language: str = "en") -> str:
    """Return the API's address, for the word `wikipedia` or for a wiki's address."""
    if source == WIKIPEDIA:
        if not re.fullmatch(r"simple|[a-z]{2,3}(-[a-z]+)*", language):
            raise AttrtoolError(f"--language {language!r} names no Wikipedia; give a code such as en, de or simple")
        return f"https://{language}.wikipedia.org/w/api.php"
    parts = urlsplit(source)
    if is_wikimedia(source):
        return f"https://{parts.hostname}/w/api.php"
    path = (
        parts.path if parts.path.endswith("api.php") else parts.path.partition("/index.php")[0].rstrip("/") + "/api.php"
    )
    return f"{parts.scheme}://{parts.netloc}{path}"


def is_wikimedia(url: str) -> bool:
    """Return whether Wikimedia runs the site."""
    return bool(_WIKIMEDIA.fullmatch(urlsplit(url).hostname or ""))


def is_loopback(url: str) -> bool:
    """Return whether the site is on this machine."""
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", urlsplit(url).hostname or ""))


def in_url(title: str) -> str:
    """Return a title or a section's name as MediaWiki writes it in an address."""
    return quote(title.replace(" ", "_"), safe=";@$!*(),/~:")
