"""The pipeline to use: the simplest that is as good as the best."""

from dataclasses import dataclass

import numpy as np

from trimtab.config.experiment import NONE
from trimtab.stats.analysis import Analysis, Comparison
from trimtab.stats.paired import corrected_error

MARGIN_TO_A_BLEND = 0.5  # the share of the margin that a simpler pipeline may lose to one


@dataclass(frozen=True)
class Choice:
    pipeline: int
    best: int
    outscored: bool  # whether `best` trails a sampler that is not shown to help
    uncut: int  # the pipeline that was chosen before any cut of a ranking


def choose(analysis: Analysis, dataset: int) -> Choice | None:
    """The simplest pipeline that loses little to the best, then its smallest safe cut."""
    means, paths = analysis.sign * analysis.means[dataset], analysis.frontiers[dataset]
    cuts = {point.pipeline for path in paths for point in path.points[1:]}
    if not (
        finished := [at for at in np.flatnonzero(np.isfinite(means)).tolist() if at not in cuts]
    ):
        return None
    # A pipeline that its own cut beats must stay in the running, or that cut is lost with it.
    evidence = [each for each in analysis.comparisons[dataset] if each.pipeline not in cuts]
    candidates = _candidates(analysis, finished, evidence)
    best = max(candidates, key=means.__getitem__)
    whole = _simplest_near_best(analysis, dataset, _contenders(analysis, dataset, candidates))
    most, rest = (
        analysis.manifest.frontier.get("max_columns"),
        analysis.manifest.pipelines[whole][1:],
    )
    options = [whole]
    for path in paths:
        if analysis.manifest.pipelines[path.points[0].pipeline][1:] == rest:
            options.append(path.smallest_safe(analysis.margin, most).pipeline)
    chosen = min(options, key=lambda at: _needed(analysis, dataset, at))
    return Choice(chosen, best, means[best] < means[finished].max(), whole)


def choose_overall(analysis: Analysis) -> Choice | None:
    if not (ranking := analysis.ranking):
        return None
    candidates = _candidates(analysis, ranking.pipelines, analysis.overall)
    best = min(candidates, key=ranking.ranks.__getitem__)
    behind = ranking.means[:, [best]] - ranking.means
    # Data sets differ far more than pipelines do, so the error is that of the difference.
    errors = np.maximum(behind.std(axis=0, ddof=1) / np.sqrt(len(behind)), analysis.margin)
    typical = np.median(behind, axis=0)  # as in the tests, no single data set may decide
    close = [at for at in candidates if typical[at] <= errors[at]]
    # A pipeline that a paired test shows to be beaten is not chosen, however simple.
    clear = [each for each in analysis.overall if abs(each.difference.estimate) > analysis.margin]
    beaten = {each.baseline for each in clear if each.verdict == "better"}
    beaten |= {each.pipeline for each in clear if each.verdict == "worse"}
    unbeaten = [at for at in close if at not in beaten]
    chosen = _simplest(analysis, unbeaten or close, ranking.datasets)
    outscored = ranking.ranks[best] > min(ranking.ranks.values())
    return Choice(chosen, best, outscored, chosen)


def _needed(analysis: Analysis, dataset: int, pipeline: int) -> float:
    """How many of the table's columns its model needs."""
    every = len(analysis.manifest.datasets[dataset].columns)
    return analysis.columns(dataset, pipeline) if analysis.selects(dataset, pipeline) else every


def _candidates(analysis: Analysis, finished: list[int], evidence: list[Comparison]) -> list[int]:
    """A sampler has to be shown to help before it can be recommended. Thinning is no method."""
    finished = [at for at in finished if not analysis.thinning[at]] or finished
    sampled = list(map(analysis.resamples, range(len(analysis.thinning))))
    unproven = {
        each.pipeline
        for each in evidence
        if sampled[each.pipeline] > sampled[each.baseline]
        and each.baseline in finished
        and each.verdict != "better"
    }
    return [at for at in finished if at not in unproven]


def _contenders(analysis: Analysis, dataset: int, candidates: list[int]) -> list[int]:
    """Samplers that were tried on the chosen classifier alone cannot lead to another one."""
    classifiers = [classifier for _, _, classifier in analysis.manifest.pipelines]
    tried = {name for at, name in enumerate(classifiers) if analysis.resamples(at)}
    plain = [at for at in candidates if not analysis.resamples(at)]
    if plain in ([], candidates):
        return candidates
    chosen = classifiers[_simplest_near_best(analysis, dataset, plain)]
    return [at for at in candidates if classifiers[at] == chosen or tried != {chosen}]


def _simplest_near_best(analysis: Analysis, dataset: int, candidates: list[int]) -> int:
    """It rests on no adjusted p-value, which other pipelines in the run would move."""
    scores, manifest = analysis.scores[dataset], analysis.manifest
    means = analysis.sign * analysis.means[dataset]

    def risk(at: int, against: int) -> float:
        loss = analysis.sign * (scores[against] - scores[at])
        return float(loss.mean() + corrected_error(loss, manifest.datasets[dataset].test_ratio))

    best, margin = max(candidates, key=means.__getitem__), analysis.margin
    if blends := [at for at in candidates if manifest.pipelines[at][2] in manifest.blends]:
        # A blend is the steadiest on new rows, so a lead within the noise is taken for luck.
        blend = max(blends, key=means.__getitem__)
        ahead = [at for at in candidates if risk(at, blend) < 0]
        best = max(ahead, key=means.__getitem__, default=blend)
        margin *= 1 if ahead else MARGIN_TO_A_BLEND
    return _simplest(analysis, [at for at in candidates if risk(at, best) <= margin], [dataset])


def _simplest(analysis: Analysis, close: list[int], datasets: list[int]) -> int:
    """No sampler, then no tuning, then the classifier listed first, then the fewest columns."""
    labels = analysis.manifest.pipelines
    classifiers = list(dict.fromkeys(classifier for _, _, classifier in labels))

    def complexity(at: int) -> tuple[float, ...]:
        reducer, sampler, classifier = labels[at]
        needed = sum(_needed(analysis, dataset, at) for dataset in datasets)
        plain = (sampler != NONE, analysis.manifest.tuned[at], classifiers.index(classifier))
        return *plain, round(needed), reducer != NONE

    return min(close, key=complexity)
