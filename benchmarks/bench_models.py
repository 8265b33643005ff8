"""`additive`, `kernel`, `forest`, `gbm` and `eliminate`, each beside its nearest peer."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

import trimtab
from benchmarks.harness import Case
from trimtab import Table
from trimtab_plugins import (
    AdditiveClassifier,
    Eliminate,
    ForestClassifier,
    GBMClassifier,
    KernelClassifier,
)
from trimtab_plugins.classifiers.gbm.boosting import choose_settings
from trimtab_plugins.common.training import TrainingSet
from trimtab_plugins.reducers.eliminate import next_size

HAR_TRAINING_ROWS = 7352


def table(rows, columns):
    """Training and test rows with a line, a bend, a wave, a step and a product; 10% are rare."""
    rng = np.random.default_rng(rows + columns)
    X = rng.normal(size=(rows + 10_000, columns))
    a, b, c, d, e = X.T[:5]
    odds = a + 0.5 * b**2 + np.sin(2 * c) + (d > 0.5) + 0.5 * a * e + rng.logistic(size=len(X))
    y = (odds > np.quantile(odds, 0.9)).astype(int)
    X[:, ::3] = np.exp(X[:, ::3])
    return X[:rows], y[:rows], X[rows:], y[rows:]


def splines(X, y):
    logistic = LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
    return make_pipeline(SplineTransformer(knots="quantile"), logistic).fit(X, y)


def nystroem(X, y):
    bumps = Nystroem(n_components=KernelClassifier().max_centers, random_state=0)
    logistic = LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
    return make_pipeline(StandardScaler(), bumps, logistic).fit(X, y)


def pygam(X, y):
    from pygam import LogisticGAM

    return LogisticGAM(n_splines=8).fit(X, y)


def forest_case(rows, columns):
    X, y, new, truth = table(rows, columns)
    ours = ForestClassifier(random_state=0)
    peer = RandomForestClassifier(ours.n_estimators, random_state=0)
    return Case(
        "forest fit",
        f"{rows:,} × {columns:,}",
        partial(ours.fit, X, y),
        partial(peer.fit, X, y),
        "RandomForestClassifier",
        note=lambda *both: "AUC {:.4f} against {:.4f}".format(
            *(roc_auc_score(truth, each.predict_proba(new)[:, 1]) for each in both)
        ),
    )


def smooth_cases(rows, columns):
    X, y, new, truth = table(rows, columns)

    def auc(model):
        return roc_auc_score(truth, model.predict_proba(new).reshape(len(new), -1)[:, -1])

    models = {"additive": AdditiveClassifier(), "kernel": KernelClassifier(random_state=0)}
    peers = [
        ("additive", "SplineTransformer, LogisticRegressionCV", splines),
        ("kernel", "Nystroem, LogisticRegressionCV", nystroem),
    ]
    if find_spec("pygam") and rows * columns <= 300_000:  # it holds SciPy back, so it is optional
        peers.append(("additive", "pyGAM, without its search", pygam))
    for model, name, peer in peers:
        yield Case(
            f"{model} fit",
            f"{rows:,} × {columns:,}",
            partial(models[model].fit, X, y),
            partial(peer, X, y),
            name,
            agree=lambda ours, peer: auc(ours) >= auc(peer) - 0.001,
            note=lambda ours, peer: f"AUC {auc(ours):.4f} against {auc(peer):.4f}",
            at_least=5 if model == "additive" else 2,
        )


def recursive_elimination(X, y):
    """RFE's loop with `gbm`'s trees. RFE itself takes only steps of one size, which cost more."""
    model, order, size = GBMClassifier(), np.arange(X.shape[1]), X.shape[1]
    while size > 1:
        columns = order[:size]
        training = TrainingSet.from_table(Table.from_numbers(X[:, columns], columns), y)
        settings = choose_settings(training, model.learning_rate, None, seed=0)
        trees = xgboost.XGBClassifier(n_estimators=model.n_estimators, **settings)
        order[:size] = columns[np.argsort(-trees.fit(training.values, y).feature_importances_)]
        size = next_size(size)
    return order.argsort() + 1


def cases():
    for shape in [(1000, 20), (10_000, 30), (100_000, 30), (2000, 200)]:
        yield from smooth_cases(*shape)
        yield forest_case(*shape)
    for rows, columns in [(1000, 20), (3000, 200), (50_000, 40)]:
        X, y, _, _ = table(rows, columns)
        yield Case(
            "eliminate",
            f"{rows:,} × {columns:,}",
            lambda X=X, y=y: Eliminate(random_state=0).fit(X, y).ranking_,
            partial(recursive_elimination, X, y),
            "RFE over XGBoost",
            note=lambda *both: "the five real columns rank {} against {}".format(
                *(sorted(ranking[:5].tolist()) for ranking in both)
            ),
        )
    X, y, new, _ = table(10_000, 30)
    model, new = GBMClassifier(random_state=0).fit(X, y), new[:1000]
    yield Case(
        "gbm contributions",
        "1,000 × 30",
        partial(model.contributions, new),
        lambda: model.booster_.predict(xgboost.DMatrix(new), pred_contribs=True),
        "XGBoost",
        agree=lambda ours, peer: np.allclose(ours[:, :-1], peer[:, :-1]),
        at_least=0.9,
    )
    har = trimtab.load("uci:har")
    X, y = har.X.to_numpy(), har.y.to_numpy()
    train, test = slice(HAR_TRAINING_ROWS), slice(HAR_TRAINING_ROWS, None)
    for name, model in [
        ("additive", AdditiveClassifier()),
        ("gbm", GBMClassifier(random_state=0)),
        ("forest", ForestClassifier(random_state=0)),
        ("kernel", KernelClassifier(random_state=0)),
    ]:
        yield Case(
            f"{name} fit",
            "HAR",
            partial(model.fit, X[train], y[train]),
            note=lambda ours, _: f"accuracy {ours.score(X[test], y[test]):.3f}",
        )
