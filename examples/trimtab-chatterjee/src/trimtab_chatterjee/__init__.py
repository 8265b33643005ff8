"""Chatterjee's ξ as a dependence measure for Trimtab."""

from collections.abc import Iterator

from trimtab import Component, hookimpl

TRIMTAB_API = 1


@hookimpl
def trimtab_dependence_measures() -> Iterator[Component]:
    yield Component(
        name="chatterjee",
        factory="trimtab_chatterjee.xi:chatterjee",
        summary="How nearly one column is a function of the other, monotone or not.",
        accepts=["missing"],
        signed=False,
        reference="Chatterjee (2021), Journal of the American Statistical Association 116",
    )
