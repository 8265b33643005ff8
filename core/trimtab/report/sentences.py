"""The plain sentences that open a report."""

import math
from collections.abc import Container, Iterator
from statistics import fmean

from trimtab.config.experiment import NONE
from trimtab.report.wording import number, p_value, percent, with_interval
from trimtab.stats.analysis import Analysis, Comparison
from trimtab.stats.choice import choose, choose_overall
from trimtab.store.record import UNFINISHED, Place
from trimtab.wording import count, listing

EFFECTS = {
    "better": "and the score is better for it",
    "equivalent": "and loses nothing that matters",
    "undecided": "and the data cannot tell whether that loses anything",
    "worse": "and the score is worse for it",
}


def verdict(analysis: Analysis) -> list[str]:
    """What opens the report on several data sets."""
    if all(map(analysis.nothing_beats_chance, range(len(analysis.scores)))):
        return warnings(analysis)
    parts = (warnings, columns, sampling, risk, _choice)
    return [sentence for part in parts for sentence in part(analysis)]


def warnings(analysis: Analysis) -> list[str]:
    hopeless = [at for at in range(len(analysis.scores)) if analysis.nothing_beats_chance(at)]
    chance = [_chance(analysis, hopeless)] if hopeless else []
    return [*chance, *_incomplete(analysis), *_later(analysis)]


def _evidence(analysis: Analysis) -> list[Comparison]:
    alone = analysis.comparisons[0] if len(analysis.scores) == 1 else []
    return [each for each in analysis.overall or alone if math.isfinite(each.difference.estimate)]


def _varying(analysis: Analysis, evidence: list[Comparison], step: int) -> list[Comparison]:
    """The comparisons in which one step differs, and it alone if there are such."""
    labels = analysis.manifest.pipelines

    def differs(each: Comparison, at: int) -> bool:
        return labels[each.pipeline][at] != labels[each.baseline][at]

    thinning = analysis.thinning  # having fewer rows is no effect of a method
    evidence = [each for each in evidence if thinning[each.pipeline] == thinning[each.baseline]]
    found = [each for each in evidence if differs(each, step)]
    found = [each for each in found if not thinning[each.pipeline]] or found
    return [each for each in found if not differs(each, 1 - step)] or found


def _chance(analysis: Analysis, datasets: list[int]) -> str:
    names = listing(analysis.manifest.datasets[at].name for at in datasets)
    at_budget = " at this budget" if "budget" in analysis.manifest.rule else ""
    return (
        f"Nothing is shown to beat chance on {names}{at_budget}, so no model is recommended "
        "there. The columns may say nothing of the label, or the rare rows may be too few."
    )


def _later(analysis: Analysis) -> Iterator[str]:
    for dataset, summary in enumerate(analysis.manifest.datasets):
        if summary.later_folds and (choice := choose(analysis, dataset)):
            later = analysis.record.later[dataset][choice.pipeline, :, 0].mean()
            shuffled = analysis.means[dataset, choice.pipeline]
            if not analysis.sign * (shuffled - later) <= analysis.margin:
                yield (
                    f"The order of the rows matters in {summary.name}. On later rows the model "
                    f"gets {analysis.metric.label} {number(later)}: expect that, and not the "
                    f"{number(shuffled)} of shuffled folds."
                )


def _incomplete(analysis: Analysis) -> Iterator[str]:
    record = analysis.record
    total = count(sum(each[:, :, 0].size for each in (*record.values, *record.later)), "cell")
    if waiting := sum(error == UNFINISHED for error in record.errors.values()):
        yield f"The run is not finished: {waiting:,} of {total} are to do. Run it again to resume."
    if failed := len(record.errors) - waiting:
        yield (
            f"{failed:,} of {total} failed. A pipeline with a failed fold gets no mean and no "
            "test on that data set."
        )
    if left_out := analysis.manifest.left_out:
        yield f"Left out: {listing(each.name for each in left_out)}."


def columns(analysis: Analysis) -> Iterator[str]:
    if not (reduced := _varying(analysis, _evidence(analysis), 0)):
        return
    datasets = analysis.ranking.datasets if analysis.ranking else [0]
    widths = [len(analysis.manifest.datasets[at].columns) for at in datasets]

    def kept(each: Comparison) -> float:
        left = (analysis.columns(at, each.pipeline) for at in datasets)
        return fmean(columns / width for columns, width in zip(left, widths, strict=True))

    selecting = [each for each in reduced if analysis.selects(datasets[0], each.pipeline)]
    choice = choose_overall(analysis) or choose(analysis, 0)
    labels = analysis.manifest.pipelines
    classifier = labels[choice.pipeline][2] if choice else None
    # Speak of the classifier that is recommended, and of the deepest cut that is safe with it.
    cut = min(
        selecting or reduced,
        key=lambda each: (
            labels[each.pipeline][2] != classifier,
            kept(each) > 0.999,
            each.verdict == "worse",
            analysis.sign * each.difference.estimate < -analysis.margin,
            kept(each),
        ),
    )
    name, share = analysis.record.names[cut.pipeline], kept(cut)
    if share > 0.999:
        yield "No reducer found a column to drop."
        return
    if len(datasets) > 1:
        amount = f"{1 - share:.0%} of the columns on average"
    else:
        amount = f"{max(1, round((1 - share) * widths[0]))} of {count(widths[0], 'column')}"
    lead = f"{name} drops {amount}" if selecting else f"{name} saves {amount} by mixing them"
    lead = f"No cut is free: {lead}" if cut.verdict == "worse" else lead
    yield f"{lead}, {EFFECTS[cut.verdict]}: {with_interval(cut.difference, analysis.metric.label)}."


def sampling(analysis: Analysis) -> Iterator[str]:
    if not (sampled := _varying(analysis, _evidence(analysis), 1)):
        return
    names, labels = analysis.record.names, analysis.manifest.pipelines
    best = max(
        sampled, key=lambda e: (e.verdict == "better", analysis.sign * e.difference.estimate)
    )
    gain = with_interval(best.difference, analysis.metric.label)
    baseline = labels[best.baseline][1] if analysis.resamples(best.baseline) else NONE
    nothing = "doing nothing" if baseline == NONE else baseline
    scope = f" over {len(analysis.ranking.datasets)} data sets" if analysis.ranking else ""
    if best.verdict == "better":
        text = f"Rebalancing helps{scope}: {names[best.pipeline]} beats {names[best.baseline]} by"
        text = text if baseline == NONE else text.replace("Rebalancing helps", "Samplers differ", 1)
    else:
        sure = all(each.verdict != "undecided" for each in sampled)
        claim = "beats" if sure else "is shown to beat"
        size = f" by more than {analysis.margin:g}" if sure and analysis.margin > 0 else ""
        text = f"No sampler {claim} {nothing}{size}{scope}. The nearest is {names[best.pipeline]}:"
    found, caveat = best.difference, ""
    if best.verdict != "better" and min(analysis.sign * found.low, analysis.sign * found.high) > 0:
        chance = f"could be chance among so many tests (adjusted p {p_value(best.adjusted_p)})"
        caveat = f", which {'is too small to matter' if best.verdict == 'equivalent' else chance}"
    yield f"{text} {gain}{caveat}."
    if analysis.ranking:
        helped = [
            summary.name
            for summary, family in zip(
                analysis.manifest.datasets, analysis.comparisons, strict=True
            )
            if any(each.verdict == "better" for each in _varying(analysis, family, 1))
        ]
        if helped:
            yield f"Taking each data set alone, a sampler is better on {listing(helped)}."


def risk(analysis: Analysis) -> Iterator[str]:
    manifest = analysis.manifest
    for mark, worst_of in ("inflated", max), ("too low", min):
        risks = {at: each for at, each in analysis.risks.items() if each.mark == mark}
        if not (risks := {at: each for at, each in risks.items() if not analysis.thinning[at[1]]}):
            continue
        at, worst = worst_of(risks.items(), key=lambda item: item[1].predicted / item[1].observed)
        causes = listing(_cause(analysis, *place, risks) for place in risks)
        where = f" on {manifest.datasets[at[0]].name}" if len(analysis.scores) > 1 else ""
        drifts = manifest.datasets[at[0]].looks_ahead
        curable = manifest.calibration in ("none", "prior") and not drifts
        how = "inflated by" if mark == "inflated" else "too low with"
        yield (
            f"Predicted risk is {how} {causes}: "
            f"{percent(worst.predicted)} where {percent(worst.observed)} occurred{where}, at worst."
            + (
                ' calibration = "sigmoid" corrects it, and `trimtab fit` applies that.'
                if curable
                else ""
            )
        )


def _cause(analysis: Analysis, dataset: int, pipeline: int, marked: Container[Place]) -> str:
    """The sampler, unless the classifier's risks are off without it too."""
    _, sampler, classifier = analysis.manifest.pipelines[pipeline]
    baseline = analysis.baselines[pipeline]
    own_fault = (dataset, baseline) in marked and analysis.manifest.pipelines[baseline][1] == NONE
    return classifier if sampler == NONE or own_fault else sampler


def _choice(analysis: Analysis) -> Iterator[str]:
    names, ranking, choice = analysis.record.names, analysis.ranking, choose_overall(analysis)
    if len(names) == 1:
        yield f"{names[0]} is the only pipeline, so nothing is compared."
    elif not (ranking and choice):
        yield "Too few pipelines finished for a ranking over the data sets."
    else:
        shown = {at: f"{names[at]} (mean rank {rank:.2f})" for at, rank in ranking.ranks.items()}
        reason = "It ranks first"
        if choice.pipeline != choice.best:
            reason = f"It is simpler than {shown[choice.best]}, and about as good"
        if choice.outscored:
            reason += ". A sampler ranks higher, but that could be chance"
        yield f"Use {shown[choice.pipeline]}. {reason}."
