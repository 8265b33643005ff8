"""Data sets that need no download: those that scikit-learn ships, and a generated one."""

from typing import Annotated, Any

from pydantic import Field

from trimtab import DataError, Dataset, Listing, suggest
from trimtab_plugins.loaders.waveform import make_waveform

LISTINGS = (
    Listing("iris", 150, 4, "virginica", 50, "Iris species from petals and sepals"),
    Listing("wine", 178, 13, "class_2", 48, "Wine cultivars from chemical analysis"),
    Listing("breast-cancer", 569, 30, "malignant", 212, "Tumours from images of cell nuclei"),
    Listing("digits", 1797, 64, "8", 174, "Handwritten digits, 8 × 8 pixels"),
    Listing("waveform", 5000, 21, "1", 500, "Breiman's noisy waves, generated to any size"),
)
CREDITS = {
    "iris": "Fisher, Iris",
    "wine": "Aeberhard and Forina, Wine",
    "breast-cancer": "Wolberg, Street and Mangasarian, Breast Cancer Wisconsin (Diagnostic)",
    "digits": "Alpaydin and Kaynak, Optical Recognition of Handwritten Digits",
}


def list_builtin() -> list[Listing]:
    """The data sets on offer; `waveform` as it is by default."""
    return list(LISTINGS)


def load_builtin(
    name: str,
    *,
    rows: Annotated[int, Field(ge=3)] | None = None,
    noise_columns: Annotated[int, Field(ge=0)] | None = None,
    minority_share: Annotated[float, Field(gt=0, lt=1)] | None = None,
    seed: Annotated[int, Field(ge=0)] | None = None,
) -> Dataset:
    """Load a data set that needs no download.

    Parameters
    ----------
    name
        `iris`, `wine`, `breast-cancer`, `digits` or `waveform`.
    rows, noise_columns, minority_share, seed
        For `waveform` only: its size (5000), the columns of pure noise after the 21 real ones
        (0), the share of the positive class (0.1) and the seed (0).

    Examples
    --------
    >>> load_builtin("wine")
    Dataset('wine', 178 rows × 13 columns, positive='class_2')
    """
    listings = {listing.name: listing for listing in LISTINGS}
    if name not in listings:
        raise DataError(f"builtin has no data set {name!r}. {suggest(name, listings)}")
    options: dict[str, Any] = {
        "rows": rows,
        "noise_columns": noise_columns,
        "minority_share": minority_share,
        "seed": seed,
    }
    given = {option: value for option, value in options.items() if value is not None}
    if name == "waveform":
        return make_waveform(**given)
    if given:
        raise DataError(
            f"builtin:{name} is a fixed table, but got {given}. Only builtin:waveform takes "
            "parameters: remove them."
        )
    return _load_shipped(listings[name])


def _load_shipped(listing: Listing) -> Dataset:
    from sklearn import datasets  # slow, and the catalogue does without it

    shipped = getattr(datasets, f"load_{listing.name.replace('-', '_')}")(as_frame=True)
    labels = shipped.target.map(dict(enumerate(map(str, shipped.target_names)))).rename("class")
    credit = f"{CREDITS[listing.name]}. UCI Machine Learning Repository, via scikit-learn."
    return Dataset(listing.name, shipped.data, labels, listing.positive, credit=credit)
