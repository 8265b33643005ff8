"""Scores a table a file at a time, so that work can be shared out and is never done twice."""

import copy
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.table import Floats
from trimtab.errors import DataError
from trimtab.files import atomic_write, write_text
from trimtab.ingest.cells import as_cells
from trimtab.ingest.scan import expected_rows
from trimtab.ingest.table_file import TableFile
from trimtab.model.budget import within_budget
from trimtab.model.drift import Watch
from trimtab.model.estimator import Model
from trimtab.model.new_rows import NewRows
from trimtab.model.new_table import file_batches
from trimtab.model.scoring import score_batches
from trimtab.plan.versions import digest
from trimtab.plugin import protocols
from trimtab.progress import shown_by, track

RECEIPTS = "_scored"  # readers of Parquet folders pass over such a name
# Calls a function with the job and each part, and yields each part's position and result.
Runner = Callable[[Callable[..., Any], Any, Sequence[Any]], Iterable[tuple[int, Any]]]


@dataclass(frozen=True)
class Job:
    model: Model
    new: NewRows
    reasons: int
    as_text: bool


@dataclass(frozen=True)
class Part:
    file: TableFile
    receipt: Path  # written last, and named for all that the scores depend on
    scored: Path
    final: Path | None  # in an output folder. Under a budget, that is not yet `scored`

    @property
    def ranks(self) -> Path:
        return self.receipt.with_suffix(".npy")


def in_process(function: Callable[..., Any], job: Any, parts: Sequence[Any]) -> Iterator[Any]:
    return ((at, function(job, part)) for at, part in enumerate(parts))


def is_folder(out: Path, file: TableFile) -> bool:
    """Whether the output gets a file for each part of the table."""
    named_as_one = out.is_dir() or not (out.suffix or out.exists())
    return named_as_one and protocols.parts(file) is not None


def score_parts(
    job: Job, table: Path, file: Any, out: Path, watch: Watch, runner: Runner
) -> list[str]:
    """Write a folder or one file, count its rows in `watch`, and return the notices."""
    folder = is_folder(out, file)
    work = out / RECEIPTS if folder else out.with_name(f".{out.name}{RECEIPTS}")
    if table.is_dir() and out.resolve().is_relative_to(table.resolve()):
        raise DataError(f"The output {out} is within the table. Choose a place outside {table}.")
    if folder and out.exists() and any(out.iterdir()) and not work.exists():
        raise DataError(f"The output {out} holds other files. Give a new or empty folder.")
    if not folder:  # an unknown format is refused now, and not after all the scoring
        with TemporaryDirectory() as trial:
            file.write(Path(trial, out.name), [pd.DataFrame({"prediction": [0]})])
    parts = _plan(job, table, file, work, out if folder else None)
    waiting = [part for part in parts if not (part.receipt.exists() and part.scored.exists())]
    skipped = len(parts) - len(waiting)
    sizes = _run("Checking", _check, job, waiting, runner)
    # A file without rows has no types either, and would spoil those of the others.
    empty = {part.receipt for at, part in enumerate(waiting) if not sizes[at]}
    parts = [part for part in parts if part.receipt not in empty] or parts[:1]
    current = {part.receipt for part in parts}
    work.mkdir(parents=True, exist_ok=True)
    _remove_stale(work, current, out)
    _run("Scoring", _score, job, [part for part in waiting if part.receipt in current], runner)
    notices = [f"{skipped:,} of {len(parts):,} parts were scored already."] if skipped else []
    for part in parts:
        receipt = json.loads(part.receipt.read_text(encoding="utf-8"))
        watch.add(receipt["watch"])
        notices += receipt["notices"]
    if parts[0].scored != parts[0].final:
        _finish(job.model, file, parts, out, watch.rows)
    if not folder:
        shutil.rmtree(work)
    for scratch in out.rglob(".partial-*") if folder else ():  # of a worker that was killed
        scratch.unlink()
    return list(dict.fromkeys(notices))


def _plan(job: Job, table: Path, file: Any, work: Path, folder: Path | None) -> list[Part]:
    card, parts, finals = job.model.card, [], set()
    options = list(job.new.kinds.items()), job.new.carried, job.reasons, job.as_text
    identity = digest(card.model_dump_json(), repr(options), repr(sorted(file.settings.items())))
    for name, each in (protocols.parts(file) or {Path(table.name): file}).items():
        state = Path(getattr(each, "path", table)).stat()
        key = digest(identity, name.as_posix(), state.st_size, state.st_mtime_ns)
        final = folder and folder / name.with_suffix(".parquet")
        if final and final in finals:  # as for a.1 and a.2
            final = final.with_name(f"{name.name}.parquet")
        finals.add(final)
        scored = final if final and card.decision.budget is None else work / f"{key}.scored.parquet"
        parts.append(Part(each, work / f"{key}.json", scored, final))
    return parts


def _run(
    name: str, function: Callable[..., Any], job: Job, parts: list[Part], runner: Runner
) -> dict[int, Any]:
    results, rows = {}, [expected_rows(part.file) for part in parts]
    with track(name, sum(rows)) as advance, shown_by(None):
        for at, result in runner(function, job, parts):
            results[at] = result
            advance(rows[at])
    return results


def _check(job: Job, part: Part) -> int:
    """Read a part as scoring will, so that a fault is named before anything is written."""
    new = copy.deepcopy(job.new)
    return sum(len(new.values(as_cells(cells))) for cells in part.file.batches(new.kinds))


def _score(job: Job, part: Part) -> None:
    card, new = job.model.card, copy.deepcopy(job.new)  # what one part shows binds no other
    watch, scores = Watch(card), list[Floats]()
    batches = file_batches(part.file, new, job.as_text)
    final = part.final and part.final.relative_to(part.receipt.parents[1])
    # A column that the path gives, as in year=2020, would clash with a copy in the file.
    keys = {each.partition("=")[0] for each in final.parent.parts if "=" in each} if final else ()
    frames = score_batches(job.model, batches, watch, job.reasons, scores)
    given = [name for name in new.carried if name in keys]
    part.file.write(part.scored, (frame.drop(columns=given, errors="ignore") for frame in frames))
    if scores:
        with atomic_write(part.ranks) as scratch:
            np.save(scratch, np.concatenate(scores))
    notices = [*part.file.notices, *new.reader.notices]
    write_text(
        part.receipt,
        json.dumps(
            {"file": final and final.as_posix(), "watch": watch.state(), "notices": notices}
        ),
    )


def _remove_stale(work: Path, current: set[Path], out: Path) -> None:
    """What another model, or a part that has since changed or gone, left behind."""
    for receipt in set(work.glob("[!.]*.json")) - current:
        name = json.loads(receipt.read_text(encoding="utf-8"))["file"]
        if name and (out / name).resolve().is_relative_to(out.resolve()):
            (out / name).unlink(missing_ok=True)
        for each in work.glob(f"{receipt.stem}.*"):
            each.unlink()


def _finish(model: Model, file: TableFile, parts: list[Part], out: Path, rows: int) -> None:
    """Give the rows their places, and under a budget their flags from one rank over them all."""
    from pyarrow.parquet import ParquetFile

    card, flags, start = model.card, None, 0
    if card.decision.budget is not None:
        flags = within_budget(card, np.concatenate([np.load(part.ranks) for part in parts]))

    def batches(part: Part) -> Iterator[pd.DataFrame]:
        nonlocal start
        with ParquetFile(part.scored) as scored:
            for batch in scored.iter_batches(2**18) if rows else [scored.read()]:
                frame = batch.to_pandas(types_mapper=pd.ArrowDtype)
                places = slice(start, start := start + len(frame))
                if flags is not None:
                    frame["prediction"] = pd.Index(card.labels).array.take(flags[places])
                yield frame
                advance(len(frame))

    with track("Writing", rows) as advance:
        if parts[0].final is None:
            file.write(out, (frame for part in parts for frame in batches(part)))
        for part in parts:
            if part.final:
                file.write(part.final, batches(part))
    for part in parts:
        part.scored.unlink()
        part.ranks.unlink(missing_ok=True)
