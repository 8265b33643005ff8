"""Files from a public archive, or from the mirror that stands in for it."""

import os
import time
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from trimtab import DataError

SILENCE_SECONDS = 10.0
RETRY_PAUSES = (0.3, 1.0)
# One bad file must not condemn its host, and a dead host must not be waited for once per file.
FAILURES_TO_SKIP_HOST = 2
SKIP_HOST_SECONDS = 60.0
REMEDY = "Check the connection and try again, or set TRIMTAB_MIRROR to a folder or URL with a copy."

# For each host, when each URL failed since the host last answered.
_failures: dict[str, dict[str, float]] = {}


def locate(url: str, mirror_path: str) -> str:
    """Where a file is to be had: under `TRIMTAB_MIRROR` if that is set, or else at `url`."""
    mirror = os.environ.get("TRIMTAB_MIRROR")
    return f"{mirror.rstrip('/')}/{mirror_path}" if mirror else url


def fetch(location: str) -> bytes:
    """The content of a URL or a local path."""
    parts = urlsplit(location)
    if parts.scheme in ("http", "https"):
        return _download(location, parts.netloc)
    path = Path(url2pathname(parts.path) if parts.scheme == "file" else location).expanduser()
    try:
        return path.read_bytes()
    except OSError as error:
        raise DataError(
            f"Cannot read {path} from the mirror: {error.strerror}. Put the file there, or "
            "unset TRIMTAB_MIRROR to use the public archive."
        ) from error


def _download(url: str, host: str) -> bytes:
    failures = _failures.setdefault(host, {})
    recent = sum(time.monotonic() - when < SKIP_HOST_SECONDS for when in failures.values())
    if recent >= FAILURES_TO_SKIP_HOST:
        raise DataError(
            f"Cannot download {url}: the host has just failed on {recent} files in a row, and is "
            f"left alone for up to {SKIP_HOST_SECONDS:g} s. {REMEDY}"
        )
    try:
        content = _get_with_retries(url)
    except requests.RequestException as error:
        if _is_outage(error):
            failures[url] = time.monotonic()
        else:
            failures.clear()
        raise DataError(f"Cannot download {url}: {_explain(error)}. {REMEDY}") from error
    failures.clear()
    return content


def _get_with_retries(url: str) -> bytes:
    for pause in RETRY_PAUSES:
        try:
            return _get(url)
        except requests.RequestException as error:
            # A silent host has had its time already.
            if _is_silence(error) or not (_is_outage(error) or _is_cut_short(error)):
                raise
        time.sleep(pause)
    return _get(url)


def _get(url: str) -> bytes:
    name = unquote(url.rpartition("/")[2])
    console = Console(stderr=True)
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        DownloadColumn(),
        TimeRemainingColumn(),
        console=console,
        redirect_stdout=False,
        transient=True,
        disable=not console.is_terminal,
    )
    chunks = []
    with progress:
        task = progress.add_task(name[:30], total=None)
        with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as response:
            response.raise_for_status()
            length = response.headers.get("Content-Length", "")
            progress.update(task, total=int(length) if length.isdecimal() else None)
            for chunk in response.iter_content(1 << 16):
                chunks.append(chunk)
                progress.advance(task, len(chunk))
    content = b"".join(chunks)
    console.out(f"Downloaded {name} ({len(content) / 1e3:,.0f} kB)", highlight=False)
    return content


def _root_cause(error: BaseException) -> BaseException:
    """The operating system's own error, which requests wraps three or four deep."""
    while isinstance(error, requests.RequestException) or not isinstance(error, OSError):
        inner = error.__cause__ or error.__context__
        if inner is None:
            break
        error = inner
    return error


def _is_silence(error: requests.RequestException) -> bool:
    return isinstance(_root_cause(error), TimeoutError)


def _is_cut_short(error: requests.RequestException) -> bool:
    return isinstance(error, requests.exceptions.ChunkedEncodingError)


def _is_outage(error: requests.RequestException) -> bool:
    """Whether the fault is the host's, and not this one file's."""
    if error.response is None:
        return isinstance(error, requests.ConnectionError | requests.Timeout)
    status = error.response.status_code
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS


def _explain(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the host answered {error.response.status_code} {error.response.reason}"
    if _is_silence(error):
        return f"the host sent nothing for {SILENCE_SECONDS:g} s"
    if _is_cut_short(error):
        return "the file was truncated on the way"
    if _is_outage(error):
        return f"the host is unreachable ({_root_cause(error)})"
    return str(error)
