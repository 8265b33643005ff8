"""The model file: a skops archive of the pipeline, with one more member of JSON."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from trimtab.config.preset import PRESET
from trimtab.data.sample import Table
from trimtab.data.wording import listed
from trimtab.errors import StoreError, describe
from trimtab.files import StrPath, atomic_write, require_memory
from trimtab.model.card import Card, Stored
from trimtab.model.linear import Linear
from trimtab.model.scorer import Scorer
from trimtab.model.state import from_state, to_state
from trimtab.version import __version__

FORMAT = 1
HEADER = "trimtab.json"
SCHEMA = "schema.json"  # skops' list of every object
TRUSTED: list[str] = PRESET["model"]["trusted"]
Trust = Iterable[str | type] | str | type


class Header(Stored):
    format: int
    card: Card
    linear: Linear | None
    # While the schema has this hash, the estimators are those that `linear` stands for, and
    # `types` lists the ones that skops does not trust by itself.
    schema_hash: str
    types: list[str]


def write_model(scorer: Scorer, path: StrPath, inputs: Iterable[StrPath] = ()) -> list[str]:
    """Write a file that is known to load and to score alike. Returns the types it needs trusted."""
    from skops import io as skops

    assert scorer.fitted
    with atomic_write(path, inputs) as scratch:
        try:
            state = to_state(scorer.fitted)
            skops.dump(state, scratch, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
            types = skops.get_untrusted_types(file=scratch)
            with zipfile.ZipFile(scratch, "a", zipfile.ZIP_DEFLATED) as archive:
                header = Header(
                    format=FORMAT,
                    card=scorer.card,
                    linear=scorer.linear,
                    schema_hash=_schema_hash(archive),
                    types=types,
                )
                archive.writestr(HEADER, header.model_dump_json())
            _check_alike(scorer, read_model(scratch, types))
        except OSError:
            raise
        except Exception as error:
            cause = error.__cause__ if isinstance(error, StoreError) and error.__cause__ else error
            raise StoreError(
                f"{scorer.card.pipeline!r} cannot be saved, so {path} was not written: "
                f"{describe(cause):.300}. A fitted component may hold arrays, plain values and "
                "importable classes, but no pandas objects, lambdas or local classes."
            ) from error
    return [name for name in types if name not in TRUSTED]


def read_model(path: StrPath, trust: Trust = (), *, whole: bool = True) -> Scorer:
    """Read a model. Unless it is wanted `whole`, a linear one leaves its estimators unread."""
    path, allowed = Path(path).expanduser(), {*TRUSTED, *_type_names(trust)}
    if not path.is_file():
        raise StoreError(f"There is no model file {path}. Make one with `trimtab fit`.")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _no_model(path)
        content = b"PK" + file.read()  # once, so that what is checked is what is loaded
    header, unchanged = _read_header(path, content)
    if header.linear and unchanged and allowed.issuperset(header.types) and not whole:
        return Scorer(header.card, None, header.linear)

    from skops import io as skops

    try:
        types = skops.get_untrusted_types(data=content)
        _refuse_untrusted(path, types, allowed)
        fitted = from_state(skops.loads(content, trusted=types))
    except StoreError:
        raise
    except Exception as error:
        versions = ", ".join(" ".join(each) for each in header.card.versions.items())
        missing = isinstance(error, ModuleNotFoundError)
        wanted = "that module" if missing else f"what it was made with ({versions})"
        raise StoreError(
            f"The pipeline in {path} cannot be rebuilt: {describe(error):.300}. Install {wanted}, "
            "or fit it again."
        ) from error
    return Scorer(header.card, fitted, header.linear if unchanged else None)


def _read_header(path: Path, content: bytes) -> tuple[Header, bool]:
    """The header, and whether the estimators are those that it was written with."""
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
            header = Header.model_validate(document)
            return header, header.schema_hash == _schema_hash(archive)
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


def _refuse_untrusted(path: Path, types: list[str], allowed: Collection[str]) -> None:
    if outside := [name for name in types if name not in allowed]:
        raise StoreError(
            f"{path} holds types that are not on the trusted list: {listed(outside)}. Loading "
            "them could run code. If you trust the file and each type, allow them with "
            "--trust TYPE, or in Python with trust=[...]."
        )


def _type_names(trust: Trust) -> list[str]:
    if isinstance(trust, bool):
        raise StoreError(f"Got trust={trust}; expected a list of types, or of their full names.")
    return [
        each if isinstance(each, str) else f"{each.__module__}.{each.__name__}"
        for each in ([trust] if isinstance(trust, str | type) else trust)
    ]


def _schema_hash(archive: zipfile.ZipFile) -> str:
    return hashlib.sha256(archive.read(SCHEMA)).hexdigest()


def _check_alike(saved: Scorer, loaded: Scorer) -> None:
    """Score made-up rows, some with gaps, with both pipelines."""
    random, columns = np.random.default_rng(0), saved.card.columns
    choices = [np.arange(len(c.levels)) if c.levels else [*c.cuts, np.nan] for c in columns]
    values = np.column_stack([random.choice(each, 32) for each in choices]).astype(float)
    table = Table(values, [c.name for c in columns], [c.levels for c in columns])
    before, after = (Scorer(each.card, each.fitted).predict(table) for each in (saved, loaded))
    for name, expected in vars(before).items():
        if expected is not None and not np.allclose(expected, getattr(after, name), 1e-9, 1e-12):
            raise StoreError(f"its {name} changes when it is loaded again")
