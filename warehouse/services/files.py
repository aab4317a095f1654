"""A single file behind a URL, or behind a download page as `PAGE#FILENAME`."""

import filecmp
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import httpx
from bs4 import BeautifulSoup

from warehouse.config.section import is_url
from warehouse.errors import Refusal
from warehouse.services.cache import Cache
from warehouse.services.client import Client, NotFound, refuse_web_page, shown

MOST_LINKS_TRIED = 40
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def update(location: str, cache: Cache, client: Client, check: Callable[[Path], object]) -> None:
    """The file that is there stays until a whole one that passes `check` has arrived."""
    url = locate(location, client, cache.notes.get("url"))
    is_held = cache.files and url == cache.notes.get("url")
    conditions = {header: cache.notes[key] for key, header in VALIDATORS.items() if is_held and cache.notes.get(key)}
    wanted = _safe(urldefrag(location).fragment or urlsplit(url).path)
    new = cache.unfinished(wanted)

    def check_whole(path: Path) -> None:
        refuse_web_page(path)
        _refuse_cut_archive(path)
        check(path)

    response = client.save(url, new, check_whole, conditions)
    if response.status_code == 304:
        return
    kept = cache.folder / (wanted if "." in wanted else _name_given(response))
    if kept.exists() and filecmp.cmp(kept, new, shallow=False):
        new.unlink()
    else:
        new.replace(kept)
    for superseded in set(cache.files) - {kept}:
        superseded.unlink()
    cache.note(url=url, **{key: response.headers.get(key, "") for key in VALIDATORS})


def locate(location: str, client: Client, last_time: str | None = None) -> str:
    """WCPFC moves its files with each release, and links to them by numbers that say nothing of their content."""
    page, name = urldefrag(location)
    if "." not in name[1:]:
        return page
    links: dict[str, str] = defaultdict(str)  # each target, with the titles and texts of the links to it
    for link in BeautifulSoup(client.text(page, is_page=True), "html.parser").select("a[href]"):
        if is_url(url := urljoin(page, str(link["href"]))):
            links[url] += f" {link.get('title', '')} {link.get_text(' ')}"
    stem, suffix = unquote(name).lower().rsplit(".", 1)
    mention = re.compile(rf"(?<!\w){re.escape(stem)}(\.{re.escape(suffix)}|(?![\w.]))")
    if named := [url for url, words in links.items() if mention.search(f"{unquote(url)} {words}".lower())]:
        return urldefrag(max(named)).url  # releases lie in folders named for their month
    unnamed = [urldefrag(url).url for url in links if url.lower().endswith(f"#.{suffix}")]
    for url in sorted(dict.fromkeys(unnamed), key=lambda url: url != last_time)[:MOST_LINKS_TRIED]:
        try:
            # Drupal, which runs the site, numbers a file that is uploaded again under the same name.
            if re.fullmatch(rf"{re.escape(stem)}(_\d+)?\.{re.escape(suffix)}", _name_given(client.peek(url)).lower()):
                return url
        except NotFound:
            continue
    raise Refusal(f"{shown(page)}: no link there leads to {name}; find the file's address and set path to that")


def _name_given(response: httpx.Response) -> str:
    message = Message()
    message["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    return _safe(message.get_filename() or response.url.path)


def _safe(path: str) -> str:
    return re.sub(r"[^\w.-]", "_", PurePosixPath(unquote(path)).name).lstrip(".")[-100:] or "download"


def _refuse_cut_archive(path: Path) -> None:
    with path.open("rb") as file:
        is_meant_to_be = file.read(4) == b"PK\x03\x04" or path.suffix.lower() in (".zip", ".xlsx")
    if is_meant_to_be and not zipfile.is_zipfile(path):
        raise Refusal("what it sent is not a whole zip file")
