"""Fetching a file over HTTP, with retries, and from where an earlier try stopped."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from pfp.errors import InputError, ProgramError
from pfp.store.atomic import storing

log = logging.getLogger(__name__)

TRIES, FIRST_PAUSE = 5, 1.0
_TIMEOUT = 120
_BROKEN_OFF = (
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
    requests.ConnectionError,
)


class Refusal(ProgramError):
    """The site gave an answer that another try would not change."""


class NotFound(ProgramError):
    """The site has no such file."""


def download(url: str, path: Path, check: Callable[[Path], None], on_progress: Callable[[float], None]) -> None:
    """The file appears only when it is whole.

    `check` raises an InputError for a file that is worth fetching again, and a Refusal for one that is not.
    """
    part = _Part(path)
    with _session() as session:
        for pause in [*(FIRST_PAUSE * 2**number for number in range(TRIES - 1)), None]:
            try:
                _receive(session, url, part, on_progress)
                check(part.content)
                return part.finish()
            except Refusal as error:
                part.discard()
                raise ProgramError(f"cannot fetch {url}: {error}") from error
            except InputError as error:
                part.discard()
                cause = str(error).partition(": ")[2].partition(";")[0]
            except _BROKEN_OFF:
                cause = "the answer is cut short"
            finally:
                if not part.version.exists():
                    part.discard()
            if pause is not None:
                log.info(f"{path.name}: {cause}; trying again.")
                time.sleep(pause)
    raise ProgramError(f"cannot fetch {url}: {cause}, {TRIES} times over; run the command again later")


class _Part:
    """A download under way: its `content` so far and, if the site can resume it, a file with its `version`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content, self.version = path.with_name(f".{path.name}.part"), path.with_name(f".{path.name}.version")

    def range_headers(self) -> dict[str, str]:
        if not (self.version.exists() and self.content.exists()):
            return {}
        # With If-Range, a site whose file has changed sends all of the new one.
        return {"Range": f"bytes={self.content.stat().st_size}-", "If-Range": self.version.read_text()}

    def begin(self, response: requests.Response) -> None:
        self.discard()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        tag, headers = response.headers.get("ETag", ""), response.headers
        mark = tag if tag.startswith('"') else headers.get("Last-Modified")
        if mark and headers.get("Accept-Ranges") == "bytes" and "Content-Encoding" not in headers:
            self.version.write_text(mark)

    def finish(self) -> None:
        with storing(self.path):
            self.content.replace(self.path)
        self.discard()

    def discard(self) -> None:
        self.content.unlink(missing_ok=True)
        self.version.unlink(missing_ok=True)


def _session() -> requests.Session:
    session = requests.Session()
    # GO's host refuses the default names of Python's libraries.
    session.headers.update({"User-Agent": f"pfp/{version('pfp')}", "Accept-Encoding": "identity"})
    retry = Retry(
        TRIES - 1, backoff_factor=FIRST_PAUSE / 2, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _receive(session: requests.Session, url: str, part: _Part, on_progress: Callable[[float], None]) -> None:
    try:
        response = session.get(url, headers=part.range_headers(), stream=True, timeout=_TIMEOUT)
    except requests.RequestException as error:
        raise ProgramError(
            f"cannot fetch {url} ({type(error).__name__}); check the address and the connection"
        ) from error
    with response:
        if response.status_code == requests.codes.range_not_satisfiable:
            raise InputError.at(url, "the part that was fetched earlier does not fit")
        if not response.ok:
            answer = f"{response.status_code} {response.reason}"
            kind = NotFound if response.status_code == requests.codes.not_found else ProgramError
            raise kind(f"cannot fetch {url} ({answer}); check the name, or try again later")
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise Refusal("the answer is a web page; check the address")
        if response.status_code != requests.codes.partial_content:
            with storing(part.content):
                part.begin(response)
        _append(response, part.content, on_progress)


def _append(response: requests.Response, path: Path, on_progress: Callable[[float], None]) -> None:
    done = path.stat().st_size if path.exists() else 0
    length = response.headers.get("Content-Length", "")
    size = done + int(length) if length.isdecimal() else None
    with storing(path):
        path.touch()
    for piece in response.iter_content(1 << 16):
        # The errors of requests are OSErrors too, and must not pass for those of the disk.
        with storing(path), path.open("ab") as file:
            done += file.write(piece)
        on_progress(min(1, done / size) if size else 0)
