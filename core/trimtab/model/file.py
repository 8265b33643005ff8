"""The model file: a skops archive of the pipeline's record, with one more member of JSON."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from trimtab.errors import StoreError, describe
from trimtab.files import StrPath, atomic_write
from trimtab.fold.fitted import Fitted
from trimtab.fold.prediction import Prediction
from trimtab.memory import require_memory
from trimtab.model import format_1
from trimtab.model.card import Card, Stored
from trimtab.model.outline import made_up_rows
from trimtab.model.records import from_record, to_record
from trimtab.plan.versions import library_version
from trimtab.plugin.registry import Registry
from trimtab.version import __version__
from trimtab.wording import listing

FORMAT = 2
HEADER = "trimtab.json"
Trust = Iterable[str | type] | str | type


class Header(Stored):
    format: int
    card: Card
    types: list[str]  # those that skops did not trust by itself when the file was written


def write_model(card: Card, fitted: Fitted, path: StrPath, inputs: Iterable[StrPath]) -> list[str]:
    """Write a file that is known to load and to score alike. Returns the types it needs trusted."""
    from skops import io as skops

    with atomic_write(path, inputs) as scratch:
        try:
            record = to_record(fitted)
            skops.dump(record, scratch, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
            types = skops.get_untrusted_types(file=scratch)
            with zipfile.ZipFile(scratch, "a", zipfile.ZIP_DEFLATED) as archive:
                header = Header(format=FORMAT, card=card, types=types)
                archive.writestr(HEADER, header.model_dump_json())
            before, after = _probe(card, fitted), _probe(*read_model(scratch, types))
            for name, was in vars(before).items():
                if was is not None and not np.allclose(was, getattr(after, name), 1e-9, 1e-12):
                    raise StoreError(f"its {name} changes when it is loaded again")
        except OSError:
            raise
        except Exception as error:
            cause = error.__cause__ if isinstance(error, StoreError) and error.__cause__ else error
            raise StoreError(
                f"{card.pipeline!r} cannot be saved, so {path} was not written: "
                f"{describe(cause):.300}. A fitted component may hold arrays, plain values and "
                "importable classes, but no pandas objects, lambdas or local classes."
            ) from error
    return sorted(set(types) - Registry().trusted_types())


def read_model(path: StrPath, trust: Trust = ()) -> tuple[Card, Fitted]:
    from skops import io as skops

    path, allowed = Path(path).expanduser(), Registry().trusted_types() | _type_names(trust)
    if not path.is_file():
        raise StoreError(f"There is no model file {path}. Make one with `trimtab fit`.")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _no_model(path)
        content = b"PK" + file.read()  # once, so that what is checked is what is loaded
    header = _read_header(path, content)
    card, changed = header.card, _changed_libraries(header.card)
    try:
        if header.format == 1:
            content = format_1.migrate_archive(content)
        types = skops.get_untrusted_types(data=content)
        if outside := [name for name in types if name not in allowed]:
            if changed and (gone := [name for name in outside if _is_obsolete(name, header)]):
                raise ImportError(f"the installed versions do not have {listing(gone)}")
            raise StoreError(
                f"{path} holds types that are not on the trusted list: "
                f"{listing(map(repr, outside))}. Loading them could run code. If you trust the "
                "file and each type, allow them with --trust TYPE, or in Python with trust=[...]."
            )
        record = skops.loads(content, trusted=types)
        if header.format == 1:
            record = format_1.migrate_pipeline(record, [not each.levels for each in card.columns])
        fitted = from_record(record)
        if changed:  # an estimator of another version may load, and fail only when it is used
            _probe(card, fitted)
    except StoreError:
        raise
    except Exception as error:
        remedy = f"It was made with {listing(changed)}. Install those versions" if changed else ""
        raise StoreError(
            f"The pipeline in {path} cannot be rebuilt: {describe(error).rstrip('.'):.300}. "
            f"{remedy or 'Install what it needs'}, or fit it again."
        ) from error
    return card, fitted


def _read_header(path: Path, content: bytes) -> Header:
    damaged = f"{path} is truncated or damaged. Copy it again, or repeat `trimtab fit`."
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if HEADER not in archive.namelist():
                raise _no_model(path)
            size = sum(member.file_size for member in archive.infolist())
            require_memory(2 * size, f"Loading {path}", "Check that it is the right file.")
            document = json.loads(archive.read(HEADER))
            _check_format(path, document)
            if archive.testzip():
                raise StoreError(damaged)
        if document["format"] == 1:
            document["card"] = format_1.migrate_card(document["card"])
        return Header.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise StoreError(f"{damaged} Its {place} is wrong: {first['msg']}.") from None
    except (
        zipfile.BadZipFile, zlib.error, json.JSONDecodeError, UnicodeError, EOFError, KeyError,
        RuntimeError, OSError,
    ):  # fmt: skip
        raise StoreError(damaged) from None


def _check_format(path: Path, document: Any) -> None:
    version = document.get("format") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise _no_model(path)
    if version > FORMAT:
        raise StoreError(
            f"{path} is in a newer model format, version {version}; Trimtab {__version__} reads "
            f"up to version {FORMAT}. Upgrade Trimtab."
        )


def _no_model(path: Path) -> StoreError:
    return StoreError(f"{path} is not a Trimtab model. Give a file that `trimtab fit` wrote.")


def _changed_libraries(card: Card) -> list[str]:
    return [
        f"{name} {version} (here {library_version(name) or 'none'})"
        for name, version in card.versions.items()
        if name not in ("python", "trimtab") and version != library_version(name)
    ]


def _is_obsolete(type_name: str, header: Header) -> bool:
    """Whether a type needed no trust when it was saved, or is of a private module that is gone."""
    package = type_name.partition(".")[0]
    private = package.startswith("_") and package != "__main__"
    return type_name not in header.types or (private and not find_spec(package))


def _type_names(trust: Trust) -> set[str]:
    if isinstance(trust, bool):
        raise StoreError(f"Got trust={trust}; expected a list of types, or of their full names.")
    return {
        each if isinstance(each, str) else f"{each.__module__}.{each.__name__}"
        for each in ([trust] if isinstance(trust, str | type) else trust)
    }


def _probe(card: Card, fitted: Fitted) -> Prediction:
    """The output for made-up rows."""
    return fitted.apply(made_up_rows(card.columns, 32, gaps=True))
