"""What each column is for, judged without the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.dataset import Role
from trimtab.errors import DataError
from trimtab.ingest.cells import Cells, as_cells
from trimtab.ingest.names import find_column, names_code, names_entity, names_id
from trimtab.ingest.options import RoleOptions, several, split_options
from trimtab.ingest.schema import ColumnKind, Meaning
from trimtab.ingest.sentinels import without_sentinels
from trimtab.ingest.spelling import merge_spellings
from trimtab.ingest.values import Reader, is_whole
from trimtab.wording import flags, listing

FEATURE_ROLES = ("numeric", "category", "date")
FEWEST_IDS = 10  # fewer distinct values make a category, whatever the name
MANY_IDS = 100
NEARLY_ALL = 0.9
SENTENCE_WORDS = 4

KIND_OF_ROLE: dict[Role | None, ColumnKind] = {
    "group": "category", "dropped": "verbatim", "category": "category", "numeric": "numeric",
    "weight": "numeric",
}  # fmt: skip
LEFT_OUT: dict[Role, str] = {
    "id": "Left out as ids: {}. To use one, name it in --categorical or --numeric.",
    "text": "Left out as free text: {}. To use one, name it in --categorical or --numeric.",
    "constant": "Left out as constant: {}.",
    "empty": "Left out as empty: {}.",
}


@dataclass(frozen=True)
class Columns:
    """Every column of a table but the dropped ones in a plain type, and the role of each."""

    cells: Cells
    frame: pd.DataFrame
    roles: dict[str, Role]
    schema: dict[str, Meaning]
    notices: list[str]  # about their values
    given: set[str]  # the columns whose role was not guessed
    source: Any = None  # the `TableFile` or `Cells` of the whole table, if these rows are a sample

    @property
    def X(self) -> pd.DataFrame:
        """The columns that a model may use."""
        return self.select(*FEATURE_ROLES)

    @property
    def left_out(self) -> list[str]:
        """A notice for each role that keeps columns out of a model."""
        found = {text: self.named(role) for role, text in LEFT_OUT.items()}
        return [text.format(listing(map(repr, names))) for text, names in found.items() if names]

    def select(self, *roles: str) -> pd.DataFrame:
        """The columns that have one of these roles, sharing their memory with `frame`."""
        columns = {name: self.frame[name] for name in self.named(*roles)}
        return pd.DataFrame(columns, index=self.frame.index, copy=False)

    def named(self, *roles: str) -> list[str]:
        """The names of the columns that have one of these roles."""
        return [name for name, role in self.roles.items() if role in roles]


def infer_roles(table: Any, target: Any = None, **options: Any) -> Columns:
    """Read `Cells` or a frame, and give each column a role. The options are `build_dataset`'s.

    >>> table = pd.DataFrame({"id": ["a", "b", "c"], "size": [1.5, 0.2, 4.0], "unit": "cm"})
    >>> infer_roles(table).roles
    {'id': 'id', 'size': 'numeric', 'unit': 'constant'}
    """
    named, others = split_options({**options, "target": target}, RoleOptions)
    cells, reader = as_cells(table, others), Reader()
    if not all(shape := (len(cells.lines), len(list(cells.columns)))):
        raise DataError("The table has {} rows and {} columns.".format(*shape))
    given = {name: each.role for name, each in cells.declared.items() if each.role}
    given |= _given_roles(list(cells.columns), named)
    schema = {name: Meaning(given.get(name)) for name in cells.columns}
    wanted = [name for name in schema if given.get(name) != "dropped"]
    expected = {name: Meaning(kind=KIND_OF_ROLE.get(given.get(name))) for name in wanted}
    frame, found = reader.read(cells, expected)
    plain, notices = {}, list(reader.notices)
    thinning = max(cells.source_rows / len(cells.lines), 1)
    roles: dict[str, Role] = dict.fromkeys(schema, "dropped")
    for name in wanted:
        plain[name], roles[name], said = _settle(frame[name], given.get(name), thinning)
        notices += said
    numbers = {name: plain[name] for name in wanted if roles[name] == "numeric"}
    numbers, sentinels, said = without_sentinels(numbers, cells.options.not_missing)
    plain, notices = plain | numbers, notices + said
    for name, each in found.items():
        each = replace(each, role=roles[name], missing=(*each.missing, *sentinels.get(name, ())))
        schema[name] = each.with_values(plain[name]) if each.role in FEATURE_ROLES else each
    frame = pd.DataFrame(plain, frame.index, copy=False)
    return Columns(cells, frame, roles, schema, notices, set(given))


def reading_kinds(columns: Sequence[str], **options: Any) -> dict[str, ColumnKind]:
    """How `TableFile.read` must take the columns that the options of `infer_roles` name.

    >>> reading_kinds(["zip", "note", "age"], categorical=["ZIP"], drop=[2])
    {'note': 'verbatim', 'zip': 'category'}
    """
    roles = _given_roles(columns, options)
    return {name: KIND_OF_ROLE[role] for name, role in roles.items() if role in KIND_OF_ROLE}


def _given_roles(names: Sequence[str], options: Mapping[str, Any]) -> dict[str, Role]:
    role_of = {each.name: role for each in fields(RoleOptions) if (role := each.metadata["role"])}
    option_of: dict[str, str] = {}
    for option in role_of:
        for wanted in several(options.get(option)):
            name = find_column(wanted, names, f"--{option}")
            first = option_of.setdefault(name, option)
            # A column that is left out of X anyway may also be dropped or given a type.
            implied = first in ("group", "time", "weight", "drop")
            implied &= option not in ("time", "weight")
            if first != option and not implied and (first, option) != ("target", "categorical"):
                raise DataError(
                    f"The column {name!r} is given as both --{first} and --{option}. Choose one."
                )
    return {name: role_of[option] for name, option in option_of.items()}


def _settle(
    column: pd.Series, given: Role | None, thinning: float
) -> tuple[pd.Series, Role, list[str]]:
    name, notices = str(column.name), []
    if column.dtype.kind == "f" and (infinite := np.isinf(column.to_numpy())).any():
        column = column.mask(infinite)
        notices.append(f"{name!r} is infinite in {infinite.sum():,} rows, which count as missing.")
    role = given or _guess(column, thinning)
    if role == "category" and not given:
        column, merged = merge_spellings(column)
        if merged:
            notices.append(
                f"In {name!r}, spellings of one level were merged: {merged}. To keep them apart, "
                f"use {flags('categorical', [name])}."
            )
    if role in (*FEATURE_ROLES, "id", "text"):
        role = _without_information(column) or role
    return column, role, notices


def _without_information(column: pd.Series) -> Role | None:
    levels = isinstance(column.dtype, pd.CategoricalDtype)
    if levels and len(column.cat.categories) > 1:
        return None
    if not levels and len(pd.unique(column.to_numpy()[:64])) > 2:
        return None
    if not (filled := column.count()):
        return "empty"
    # One value beside gaps is a tick box, and tells rows apart.
    return "constant" if filled == len(column) and (column == column.iloc[0]).all() else None


def _guess(column: pd.Series, thinning: float) -> Role:
    if column.dtype.kind == "M":
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _text_role(column)
    return "id" if is_whole(column) and _is_number_id(column, thinning) else "numeric"


def _text_role(column: pd.Series) -> Role:
    counts = column.value_counts(sort=False).to_numpy()
    distinct, filled = len(counts), counts.sum()
    if _is_named_id(str(column.name), distinct, filled):
        return "id"
    if distinct < FEWEST_IDS:
        return "category"
    words = column.cat.categories[:1000].str.count(" ").to_numpy().mean() + 1
    if words >= SENTENCE_WORDS:
        return "text" if distinct >= min(filled / 2, max(MANY_IDS, filled / 5)) else "category"
    # Unlike the levels of a large category, ids have no favourites.
    even = distinct >= max(MANY_IDS, filled / 10) and counts.max() <= max(10, filled / 50)
    even = even and not names_code(str(column.name))
    return "id" if even or distinct >= NEARLY_ALL * filled else "category"


def _is_number_id(column: pd.Series, thinning: float) -> bool:
    """Distinct values do not make an id. A name does, and so does counting the rows."""
    name, filled = str(column.name), column.count()
    if names_id(name):
        return _is_named_id(name, column.nunique(), filled)
    if filled < 2 * FEWEST_IDS:
        return False
    span = float(column.max()) - float(column.min()) + 1
    if not filled <= span <= 2 * filled * thinning:  # a sample leaves gaps in a count
        return False
    return bool(column.nunique() == filled)


def _is_named_id(name: str, distinct: int, filled: int) -> bool:
    """`admission_type_id` with 8 values is a code, and `patient_id` with 30 is an id."""
    if not names_id(name):
        return False
    fewest = FEWEST_IDS if names_entity(name) else min(MANY_IDS, max(FEWEST_IDS, filled / 5))
    return distinct >= fewest or distinct >= max(3, NEARLY_ALL * filled)
