"""The `openml` loader."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from trimtab import DataError, Dataset, RoleOptions, build_dataset, takes_options
from trimtab_plugins.loaders.cache import cached_table
from trimtab_plugins.loaders.download import fetch, locate
from trimtab_plugins.loaders.table.loader import load_table, open_table

SITE = "https://www.openml.org"


@takes_options(RoleOptions)
def load_openml(data_id: int | str, *, target: str | None = None, **options: Any) -> Dataset:
    """Load a data set by the number in its address on openml.org, as its description says."""
    place = f"openml:{data_id}"
    if not str(data_id).isdecimal() or (number := int(data_id)) < 1:
        raise DataError(
            f"{place}: the id must be a whole number from 1; got {data_id!r}. "
            "Take it from the data set's address on openml.org, as in openml:37."
        )
    credit = f"OpenML data set {number}, {SITE}/d/{number}"
    mirrored = list(Path(locate(SITE, f"openml/{number}")).expanduser().glob("*"))
    if [each.suffix for each in mirrored] == [".arff"]:
        dataset = load_table(mirrored[0], target, **options)
        notice = "The mirror has no description.json, so nothing that OpenML ignores is left out."
        return replace(dataset, credit=f"{credit}.", notices=(notice, *dataset.notices))
    entry = cached_table(f"openml-{number}", SITE, lambda: _download(number)).iloc[0]
    about = json.loads(entry["about"])
    if len(targets := [target] if target else _names(about, "default_target_attribute")) != 1:
        raise DataError(
            f"{place}: OpenML names {len(targets)} target columns, and one is needed. "
            f'Choose it: {{ use = "{place}", target = "COLUMN" }}.'
        )
    with TemporaryDirectory() as folder:
        (path := Path(folder, f"openml-{number}.arff")).write_bytes(entry["arff"])
        cells = (file := open_table(path)).read()
    roles: dict[str, Any] = dict.fromkeys(_names(about, "ignore_attribute"), "dropped")
    roles |= dict.fromkeys(_names(about, "row_id_attribute"), "id")
    declared = {
        name: replace(each, role=roles.get(name, each.role))
        for name, each in cells.declared.items()
    }
    credit += f"; licence: {about.get('licence', 'not stated')}."
    dataset = build_dataset(
        replace(cells, declared=declared), targets[0], name=about["name"], credit=credit, **options
    )
    if about.get("status") == "deactivated":
        file.say("OpenML has deactivated this version of the data set, so it may have faults.")
    return replace(dataset, notices=(*file.notices, *dataset.notices))


def _download(number: int) -> pd.DataFrame:
    """The description and the checked file, as one row for the cache."""
    source = locate(f"{SITE}/api/v1/json/data/{number}", f"openml/{number}/description.json")
    content = fetch(source)
    try:
        about = json.loads(content)["data_set_description"]
        url, checksum, _ = about["url"], about["md5_checksum"], about["name"]
        if not url.startswith(("https://", "http://")):  # `fetch` would read a local file
            raise ValueError(url)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DataError(f"{source} is no description of a data set. Check the id.") from None
    arff = fetch(source := locate(url, f"openml/{number}/{url.rpartition('/')[2]}"))
    if (found := hashlib.md5(arff, usedforsecurity=False).hexdigest()) != checksum:
        raise DataError(f"The MD5 checksum of {source} is {found}, not {checksum}. Try again.")
    return pd.DataFrame({"about": [json.dumps(about)], "arff": [arff]})


def _names(about: dict[str, Any], key: str) -> list[str]:
    """The columns under a key, which holds a list or text with commas."""
    names = about.get(key) or []
    return [name.strip(' "') for name in (names.split(",") if isinstance(names, str) else names)]
