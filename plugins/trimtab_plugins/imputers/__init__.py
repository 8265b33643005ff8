"""Built-in imputers."""

from collections.abc import Iterator

from trimtab import Component, hookimpl


@hookimpl
def trimtab_imputers() -> Iterator[Component]:
    yield Component(
        "median",
        f"{__name__}.median:MedianImputer",
        "Fill each gap with its column's median.",
        accepts=["missing"],
    )
    yield Component(
        "copula",
        f"{__name__}.copula:CopulaImputer",
        "Fill each gap from the rest of its row, under a Gaussian copula.",
        accepts=["missing"],
        reference="Zhao and Udell (2020), KDD",
    )
