"""What Wikimedia asks of those who use its API."""

import re
import time
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote, urlsplit

from attrtool import __version__
from attrtool.articles.addresses import is_loopback, is_wikimedia
from attrtool.errors import AttrtoolError

_WIKIMEDIA_RATE = 200
_SLOW_REPLY, _REST_AFTER_SLOW_REPLY = 1.0, 5.0


@dataclass(frozen=True)
class RateLimits:
    """How to treat a server. `rate` is in requests a minute: 0 is no limit, and None is Wikimedia's off loopback."""

    contact: str = ""
    rate: float | None = None
    timeout: float = 30
    retries: int = 4
    maxlag: int = 5

    def user_agent(self, url: str) -> str:
        """Return the User-Agent header. Wikimedia's wikis require the operator's own contact in it."""
        if is_wikimedia(url) and not re.search(r"\S@\S+\.\S|https?://\S|User:\S", self.contact):
            raise AttrtoolError(
                f"{urlsplit(url).hostname} requires your own e-mail or web address with each request: give it with "
                "--contact or ATTRTOOL_CONTACT, or read a folder or a dump with --source"
            )
        contact = quote(" ".join(self.contact.split()), safe=" @:/+;,=?&%#'<>()")
        return f"attrtool/{__version__} ({contact})" if contact else f"attrtool/{__version__}"

    def rest(self, url: str, took: float) -> float:
        """Return the seconds to wait after a reply that took so long."""
        rate = (0 if is_loopback(url) else _WIKIMEDIA_RATE) if self.rate is None else self.rate
        if not rate:
            return 0.0
        return max(60 / rate - took, _REST_AFTER_SLOW_REPLY if took > _SLOW_REPLY else 0.0)


def seconds_to_wait(retry_after: str) -> float:
    """Return what a Retry-After header asks for, whether it gives seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0.0, mktime_tz(date) - time.time()) if date else 0.0
