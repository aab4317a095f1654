"""HTTP as public data servers like it: one request at a time, paced, and retried only when that can help."""

import logging
import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self
from urllib.parse import urlsplit

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from warehouse.errors import Refusal

MOST_FILE_BYTES = 2_000_000_000
MOST_TEXT_BYTES = 20_000_000
ATTEMPTS = 4
FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 120
TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}

logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log whole URLs, with any tokens in them

_turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
_last_request: dict[str, float] = {}


class NotFound(Refusal):
    """The server works, and has no such thing."""


class TooLarge(Refusal):
    """The server would answer a smaller request."""


class Transient(Refusal):
    """The server or the line failed in a way that may pass."""

    retry_after = 0.0


def shown(url: str) -> str:
    """The URL without the parts that can hold a password or token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@dataclass
class Client:
    seconds_apart: float = 1
    patient: bool = True  # a probe is not: it neither paces, retries nor waits long

    def __enter__(self) -> Self:
        self._http = httpx.Client(
            headers={"User-Agent": f"fishcast/{version('fishcast')}"},
            timeout=httpx.Timeout(180, connect=20) if self.patient else 10,
            follow_redirects=True,
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def save(
        self,
        url: str,
        path: Path,
        check: Callable[[Path], object],
        headers: Mapping[str, str] | None = None,
        most_bytes: int = MOST_FILE_BYTES,
    ) -> httpx.Response:
        """Writes the reply to `path`, unless it is 304. A reply that `check` refuses is asked for again."""

        def receive(response: httpx.Response) -> None:
            _write(response, path, most_bytes)
            try:
                check(path)
            except Refusal as refusal:
                raise Transient(str(refusal).removeprefix(str(path)).lstrip(":, ")) from None

        return self._request(url, receive, headers)

    def read[T](self, url: str, parse: Callable[[Path], T]) -> T:
        """A short reply, as `parse` reads it. One that it refuses is asked for again."""
        with TemporaryDirectory() as folder:
            self.save(url, path := Path(folder) / "reply", parse, most_bytes=MOST_TEXT_BYTES)
            return parse(path)

    def text(self, url: str, is_page: bool = False) -> str:
        def parse(path: Path) -> str:
            if not is_page:
                refuse_web_page(path)
            return path.read_text(encoding="utf-8", errors="replace")

        return self.read(url, parse)

    def peek(self, url: str) -> httpx.Response:
        """The headers and final address alone. Not every server answers HEAD, so this is a GET left unread."""
        return self._request(url, lambda _: None)

    def _request(
        self, url: str, receive: Callable[[httpx.Response], None], headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        retrying = Retrying(
            retry=retry_if_exception_type(Transient),
            stop=stop_after_attempt(ATTEMPTS if self.patient else 1),
            wait=_seconds_before_retry,
            reraise=True,
        )
        try:
            return retrying(self._attempt, url, receive, headers)
        except Refusal as refusal:
            raise type(refusal)(f"{shown(url)}: {refusal}") from None

    def _attempt(
        self, url: str, receive: Callable[[httpx.Response], None], headers: Mapping[str, str] | None
    ) -> httpx.Response:
        host = urlsplit(url).netloc
        with _turns[host]:
            if self.patient and host in _last_request:
                time.sleep(max(0, _last_request[host] + self.seconds_apart * _pace() - time.monotonic()))
            _last_request[host] = time.monotonic()
            try:
                with self._http.stream("GET", url, headers=headers) as response:
                    if response.status_code == 200:
                        receive(response)
                    elif response.status_code != 304 or not headers:
                        raise _failure(response)
                    return response
            except httpx.RemoteProtocolError:
                raise Transient("the reply broke off") from None
            except httpx.TransportError as error:
                raise Transient(f"no answer ({str(error) or type(error).__name__})") from None
            except (httpx.RequestError, httpx.InvalidURL) as error:
                raise Refusal(f"the request failed ({type(error).__name__})") from None


def refuse_web_page(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start or start.startswith(b"<"):
        raise Refusal(f"it sent {'a web page' if start else 'nothing'} in place of the data")


def _pace() -> float:
    """Multiplies every pause: 0 suits a server of one's own, and 2 one that still answers 429."""
    text = os.environ.get("FISHCAST_PACE", "1")
    if not re.fullmatch(r"\d*\.?\d+", text):
        raise Refusal(f"FISHCAST_PACE is a number such as 0 or 2, not {text!r}")
    return float(text)


def _seconds_before_retry(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", 0)
    return _pace() * min(max(asked, FIRST_RETRY_SECONDS * 2 ** (state.attempt_number - 1)), LONGEST_RETRY_SECONDS)


def _write(response: httpx.Response, path: Path, most_bytes: int) -> None:
    too_large = Refusal(f"the download is larger than the limit of {most_bytes / 1e6:,g} MB")
    if int(response.headers.get("Content-Length", 0)) > most_bytes:
        raise too_large
    with path.open("wb") as file:
        for chunk in response.iter_bytes():
            file.write(chunk)
            if file.tell() > most_bytes:
                raise too_large


def _failure(response: httpx.Response) -> Refusal:
    status = response.status_code
    # Only ERDDAP's and THREDDS's own explanations are quoted: other bodies are whole pages, and may echo the request.
    is_thredds = "/ncss/" in response.url.path and "text/plain" in response.headers.get("Content-Type", "")
    pattern = r"(\S[^\r\n]{0,300})" if is_thredds else r'message="([^\n]{1,300})";'
    reason = re.search(pattern, next(response.iter_text(2048), ""))
    message = f"HTTP {status} ({reason[1] if reason else response.reason_phrase})"
    if status == 413 or (status == 403 and is_thredds and "too large" in message.lower()):
        return TooLarge(message)
    if status == 403:
        return Refusal(f"{message}; the server refuses this address, so ask its operators or use another source")
    if status not in TRANSIENT_STATUSES:
        return (NotFound if status == 404 else Refusal)(message)
    failure, wait = Transient(message), response.headers.get("Retry-After", "")
    failure.retry_after = float(wait) if wait.isdigit() else 0
    return failure
