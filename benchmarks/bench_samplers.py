"""The samplers beside imbalanced-learn and smote-variants, and beside a copy of their output."""

import logging
from functools import partial

import numpy as np
import pandas as pd
import smote_variants
from imblearn import over_sampling, under_sampling

from benchmarks.harness import Case
from trimtab_plugins import SMOTE, RandomOverSampler, RandomUnderSampler, TomekLinks

logging.getLogger("smote_variants").setLevel(logging.ERROR)


def table(n_rows, width, share, kind=""):
    rng = np.random.default_rng(n_rows + width)
    y = (rng.random(n_rows) < share).astype(np.intp)
    X = rng.normal(size=(n_rows, width)) + y[:, None] * (2 / width**0.5)
    if kind == "tied":
        X = np.rint(2 * X)
    if kind == "unscaled":
        X *= np.logspace(0, 6, width)
    if kind == "mixed":
        X = pd.DataFrame(X).add_prefix("x")
        for name, levels in zip(X.columns, (2, 5, 12, 200), strict=False):
            X[name] = pd.Categorical(rng.integers(levels, size=n_rows))
    return X, y, f"{n_rows:,} × {width}, {share:.0%} {kind}".strip()


def same_rows(ours, peer):
    return np.array_equal(ours[0], peer[0])


def same_distribution(ours, peer):
    """Equal class counts, and class means and spreads that differ as little as two draws do."""
    if not np.array_equal(np.bincount(ours[1]), np.bincount(peer[1])):
        return False
    for label in (0, 1):
        a, b = (pd.DataFrame(X[y == label]).select_dtypes("number") for X, y in (ours, peer))
        allowed = 7 * a.std() / len(a) ** 0.5
        if (abs(a.mean() - b.mean()) > allowed).any() or (abs(a.std() - b.std()) > allowed).any():
            return False
    return True


def case(job, data, ours, peer, agree=same_distribution, peer_name="imbalanced-learn", **options):
    X, y, name = data
    sides = partial(ours.fit_resample, X, y), partial(peer.fit_resample, X, y)
    return Case(job, name, *sides, peer_name, agree, **options)


def beside_a_copy(job, data, sampler):
    X, y, name = data
    ours = partial(sampler.fit_resample, X, y)
    return Case(job, name, ours, ours()[0].copy, "a copy of the output", at_least=0)


def tomek_cases():
    ours, peer = TomekLinks(), under_sampling.TomekLinks()
    for shape, at_least in [
        ((300, 8, 0.2), 1),
        ((3000, 8, 0.2), 2),
        ((2000, 16, 0.04), 1),
        ((20_000, 16, 0.04), 10),
        ((20_000, 16, 0.2), 2),
        ((20_000, 8, 0.04), 10),
        ((20_000, 3, 0.04), 10),
        ((200_000, 3, 0.04), 10),
        ((20_000, 10, 0.04, "unscaled"), 10),
        ((200_000, 10, 0.04, "unscaled"), 10),
        ((1000, 500, 0.04), 1),
        ((10_000, 500, 0.04), 10),
    ]:
        yield case("Tomek", table(*shape), ours, peer, same_rows, at_least=at_least)

    def also_removes(ours, peer):  # the peer sees one of several tied neighbours; we see them all
        return set(map(bytes, ours[0])) <= set(map(bytes, peer[0]))

    for n_rows, at_least in [(2000, 1), (20_000, 10)]:
        data = table(n_rows, 16, 0.04, "tied")
        yield case("Tomek", data, ours, peer, also_removes, at_least=at_least)
        X, y, name = table(n_rows, 12, 0.04, "mixed")
        # The peer takes no categories. Dummies of this length give it the same distances.
        length = X.select_dtypes("number").std(ddof=0).median() / 2**0.5
        dummies = pd.get_dummies(X.select_dtypes("category")) * length
        encoded = np.c_[X.select_dtypes("number"), dummies]
        yield Case(
            "Tomek",
            name,
            lambda X=X, y=y: ours.fit(X, y).sample_indices_,
            lambda X=encoded, y=y: (peer.fit_resample(X, y), peer.sample_indices_)[1],
            "imbalanced-learn, one-hot",
            np.array_equal,
            at_least=at_least,
        )


def smote_cases():
    ours = SMOTE(random_state=0)
    for shape in [
        (300, 8, 0.2),
        (3000, 8, 0.2),
        (30_000, 20, 0.04),
        (300_000, 20, 0.04),
        (300_000, 3, 0.04),
        (30_000, 20, 0.04, "tied"),
        (300_000, 10, 0.04, "unscaled"),
        (1000, 500, 0.1),
        (10_000, 500, 0.1),
    ]:
        data, at_least = table(*shape), 2 if shape[0] >= 10_000 else 1
        yield case("SMOTE", data, ours, over_sampling.SMOTE(random_state=0), at_least=at_least)
        if shape[1] == 20 and len(shape) == 3:
            peer = smote_variants.SMOTE(random_state=0)
            yield case("SMOTE", data, ours, peer, peer_name="smote-variants", at_least=at_least)
            yield beside_a_copy("SMOTE", data, ours)
    for n_rows in (2000, 20_000):
        peer = over_sampling.SMOTENC("auto", random_state=0)
        yield case("SMOTE", table(n_rows, 12, 0.04, "mixed"), ours, peer, at_least=2)


def random_cases():
    pairs = {
        "Random over-sampling": (RandomOverSampler, over_sampling.RandomOverSampler),
        "Random under-sampling": (RandomUnderSampler, under_sampling.RandomUnderSampler),
    }
    for shape in [
        (300, 8, 0.2),
        (100_000, 20, 0.04),
        (1_000_000, 20, 0.04),
        (1000, 500, 0.1),
        (10_000, 500, 0.1),
        (10_000, 12, 0.04, "mixed"),
        (100_000, 12, 0.04, "mixed"),
    ]:
        data = table(*shape)
        for job, kinds in pairs.items():
            ours, peer = (kind(random_state=0) for kind in kinds)
            yield case(job, data, ours, peer, at_least=2 if shape[0] >= 10_000 else 1)
            if shape[0] == 1_000_000:
                yield beside_a_copy(job, data, ours)


def cases():
    yield from tomek_cases()
    yield from smote_cases()
    yield from random_cases()
