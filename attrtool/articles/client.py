"""Requests to a MediaWiki API, with pauses and bounded retries."""

import logging
import re
import time
from typing import Any

import msgspec
import requests

from attrtool import limits
from attrtool.articles.addresses import is_loopback
from attrtool.articles.rate_limits import RateLimits, seconds_to_wait
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

_LONGEST_WAIT = 600
_PASSING_ERRORS = re.compile(r"maxlag|ratelimited|readonly|internal_api_error.*|cirrussearch-(too-busy|backend)-error")
_ALWAYS = {"action": "query", "format": "json", "formatversion": "2"}


class _TryAgain(Exception):
    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.seconds = seconds_to_wait(retry_after)


class Client:
    """Asks one wiki, one request at a time."""

    def __init__(self, url: str, rate_limits: RateLimits) -> None:
        self.url = url
        self._rate_limits = rate_limits
        self._session = requests.Session()
        self._session.trust_env = not is_loopback(url)
        self._not_before = 0.0

    def query(self, **parameters: str | int) -> dict[str, Any]:
        """Return the reply to `action=query`. A request that fails for good is an error, never an empty reply."""
        attempt = 0
        while True:
            try:
                return self._ask(parameters)
            except _TryAgain as failure:
                wait = max(failure.seconds, min(2.0**attempt, _LONGEST_WAIT))
                attempt += 1
                if wait > _LONGEST_WAIT:
                    raise self._error(f"{failure}, and it asks for a pause of {wait:,.0f} s") from failure
                if attempt > self._rate_limits.retries:
                    raise self._error(f"{failure} (attempts: {attempt})") from failure
                log.info("%s: %s; trying again in %.0f s", self.url, failure, wait)
                self._not_before = max(self._not_before, time.monotonic() + wait)

    def _error(self, cause: str) -> AttrtoolError:
        return AttrtoolError(
            f"{self.url}: {cause}. What was fetched is kept, and the same command will resume; "
            "with no network, give a dump or a folder as --source"
        )

    def _ask(self, parameters: dict[str, str | int]) -> dict[str, Any]:
        response, body = self._get(parameters)
        status, retry_after = response.status_code, response.headers.get("Retry-After", "")
        if status in (408, 429) or status >= 500:
            raise _TryAgain(f"HTTP {status}", retry_after)
        if status in (401, 403):
            raise AttrtoolError(f"{self.url}: access refused (HTTP {status}); check --contact, or use a dump")
        if status != 200 or not body.lstrip().startswith(b"{"):
            raise AttrtoolError(f"{self.url}: no MediaWiki API here (HTTP {status}); give the address of its api.php")
        try:
            reply = msgspec.json.decode(body, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise _TryAgain("the reply is broken") from error
        if problem := reply.get("error"):
            code, info = (problem.get("code"), problem.get("info")) if isinstance(problem, dict) else (problem, "")
            if _PASSING_ERRORS.fullmatch(str(code)):
                raise _TryAgain(f"the wiki is busy ({code})", retry_after)
            raise AttrtoolError(f"{self.url}: the wiki answered {code}: {info}")
        if not reply.keys() & {"query", "batchcomplete", "continue"}:
            raise AttrtoolError(f"{self.url}: the reply is not MediaWiki's; give the address of the wiki's api.php")
        return reply

    def _get(self, parameters: dict[str, str | int]) -> tuple[requests.Response, bytearray]:
        rate_limits = self._rate_limits
        headers = {"User-Agent": f"{rate_limits.user_agent(self.url)} {requests.utils.default_user_agent()}"}
        sent = {**_ALWAYS, "maxlag": rate_limits.maxlag, **parameters}
        time.sleep(max(0.0, self._not_before - time.monotonic()))
        start, body = time.monotonic(), bytearray()
        try:
            with self._session.get(
                self.url, params=sent, headers=headers, timeout=rate_limits.timeout, stream=True
            ) as got:
                for piece in got.iter_content(1024):
                    body += piece
                    if len(body) > limits.DUMP_RECORD_BYTES:
                        raise AttrtoolError(
                            f"{self.url}: a reply is past the limit of {limits.DUMP_RECORD_BYTES:,} bytes"
                        )
                    if time.monotonic() - start > rate_limits.timeout:
                        raise requests.Timeout
                return got, body
        except requests.Timeout as error:
            raise _TryAgain(f"no reply within {rate_limits.timeout:g} s") from error
        except requests.exceptions.SSLError as error:
            raise _TryAgain("the secure connection failed (REQUESTS_CA_BUNDLE names other certificates)") from error
        except requests.RequestException as error:
            raise _TryAgain("the connection failed or was cut") from error
        finally:
            end = time.monotonic()
            self._not_before = end + rate_limits.rest(self.url, end - start)
