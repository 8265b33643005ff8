"""The checks' names, in order, with the kinds that each applies to."""

from trimtab.plugin.component import Kind
from trimtab.plugin.hookspecs import HOOKS

EVERY = tuple(HOOKS)
IN_FOLDS = tuple(kind for kind in HOOKS if kind != "loader")
ESTIMATORS: tuple[Kind, ...] = ("reducer", "imputer", "sampler", "classifier")

CHECKS: dict[str, tuple[Kind, ...]] = {
    "builds": EVERY,
    "contract": EVERY,
    "multiclass": (*ESTIMATORS, "metric"),
    "seed": EVERY,
    "inputs": IN_FOLDS,
    "missing": ("dependence", "reducer", "sampler", "classifier"),
    "categories": ("reducer", "sampler", "classifier"),
    "signed": ("dependence",),
    "constant": ("dependence",),
    "direction": ("metric",),
    "selection": ("reducer",),
    "observed": ("imputer",),
    "catalogue": ("loader",),
    "opener": ("loader",),
    "worker": IN_FOLDS,
    "imports": EVERY,
    "scikit-learn": ESTIMATORS,
    "imbalanced-learn": ("sampler",),
}
# A component that fails one of these cannot be used, whatever it declares.
ESSENTIAL = ("builds", "contract")


def checks_for(kind: Kind | None) -> list[str]:
    return [name for name, kinds in CHECKS.items() if kind in kinds]
