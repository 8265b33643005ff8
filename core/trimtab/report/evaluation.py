"""Whether a model holds on new rows, for a reader who has not seen the docs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trimtab.model.card import Card
from trimtab.model.check import Check, Score
from trimtab.model.decision import describe_rule
from trimtab.model.drift import LEAST_PSI, Drift
from trimtab.report.answer import capacity_table
from trimtab.report.document import Block, Figure, Notes, Report, Section, TextTable
from trimtab.report.explanation import promised_on, score_with_interval
from trimtab.report.sections import answer_figures
from trimtab.report.wording import number, percent
from trimtab.stats.capacity import capacity, review
from trimtab.stats.risk import Pooled, Risk, reliability
from trimtab.wording import count, listing

LISTED = 8  # columns in a terminal, unless more have drifted


def evaluation(check: Check, details: bool) -> Report:
    card, risks = check.card, check.risks
    sections = [Section("Promised and observed", [*_scores(check)])]
    if risks and check.level:
        sections.append(Section("Risks", [_level(card, check.level), _calibration(risks)]))
        sections.append(Section("Reviewing", [*_reviewing(check, risks)]))
    sections.append(Section("Drift", [_drift(check.drift, details)]))
    if check.notices:
        sections.append(Section("Notices", [Notes(check.notices, 1000 if details else 12)]))
    return Report(f"{card.pipeline} on {check.table}", [*_verdict(check)], sections)


def _verdict(check: Check) -> Iterator[str]:
    card, rows = check.card, check.rows
    deciding = [score for score in check.scores if score.decides]
    on = f"On {count(len(rows.y), 'new row')}"
    if card.binary:
        on += f" ({rows.counts[1]:,} where {card.target} is {card.labels[1]!r})"
    if not check.holds:
        failed = listing(_against(score) for score in deciding if not score.holds)
        yield f"The model does not hold. {on}, {failed}. Chance does not explain that."
        yield "Check the table for faults. If it has none, run compare and fit on recent rows."
    elif np.isnan(deciding[0].allowed):
        yield f"It is too early to tell whether the model holds. {on}, no score is reliable."
    else:
        scores = listing(map(_against, deciding))
        yield f"The model holds, as far as these rows show. {on}, {scores}."
        last = deciding[-1]
        yield f"A loss of less than {last.detectable:.2g} in {last.metric} could go unnoticed."
        if all(-score.shortfall > score.allowed for score in deciding):
            yield "That is clearly better than promised. Make sure that it was not trained on them."
    if card.evidence.beats_chance is False:
        yield "The promise is worth little: this model was never shown to beat chance."
    if check.level and (mark := check.level.mark):
        yield f"Its risks are {'too high' if mark == 'inflated' else mark} on these rows."
    if drifted := [name for name, each in _by_psi(check.drift) if each.drifted]:
        yield f"Drifted since training: {listing(drifted)}."


def _against(score: Score) -> str:
    return f"{score.metric} is {number(score.observed)} against a promised {number(score.promised)}"


def _scores(check: Check) -> Iterator[Block]:
    card, evidence = check.card, check.card.evidence
    rows = [
        [
            each.metric,
            score_with_interval(each.promised, each.promised_low, each.promised_high),
            score_with_interval(each.observed, each.low, each.high),
            "–" if np.isnan(each.shortfall + each.allowed) else "holds" if each.holds else "worse",
        ]
        for each in check.scores
    ]
    yield TextTable("", ["metric", "promised (95% interval)", "observed (95% interval)", ""], rows)
    text = f"The verdict goes by {listing(each.metric for each in check.scores if each.decides)}."
    if losses := [each.metric for each in check.scores if not each.greater_is_better]:
        text += f" For {listing(losses)}, lower is better."
    text += f" The promise was measured on {promised_on(card)}."
    if (budget := evidence.decision.get("budget", 0)) >= 1:
        share = percent(card.population.share(budget))
        text += f" Both flag the top {share}, as a budget of {budget:,.0f} did in training."
    elif evidence.decision != card.decision.model_dump(exclude_none=True):
        rule = listing(f"{name} = {value:g}" for name, value in evidence.decision.items())
        text += f" Both use the rule of the run ({rule or 'none'}), and not the model's."
    yield text


def _calibration(risks: Pooled) -> Figure:
    predicted, observed = ([*map(percent, each)] for each in reliability(*risks))
    sketch = TextTable(
        "From the safest rows to the riskiest:",
        ["expected", *predicted],
        [["observed", *observed]],
    )
    return replace(answer_figures.calibration(risks), sketch=sketch)


def _level(card: Card, found: Risk) -> str:
    rare = card.labels[card.rare]
    text = (
        f"It expected {card.target} to be {rare!r} in {percent(found.predicted)} of "
        f"these rows, and it was in {percent(found.observed)} ({percent(card.rate)} in training)."
    )
    return f"{text} Fit again before using its risks as probabilities." if found.mark else text


def _reviewing(check: Check, risks: Pooled) -> Iterator[Block]:
    flags = check.flags == check.card.rare
    found, weighted = review(flags, *risks), check.rows.weights is not None
    positives = risks.weights @ risks.y
    caught = f"{found.recall * positives:,.0f} of {positives:,.0f}"
    flagged = count(flags.sum(), "row")
    flagged += "" if check.card.binary else f" as {check.card.labels[check.card.rare]!r}"
    yield (
        f"{describe_rule(check.card)} Here it flags {flagged}, and so catches "
        f"{caught}{' by weight' if weighted else ''}. Taking the riskiest first:"
    )
    yield capacity_table(capacity(*risks), risks.weights.sum(), weighted)
    yield answer_figures.gains(risks, check.rows.classes[check.card.rare])


def _drift(drift: dict[str, Drift], details: bool) -> TextTable:
    rows = [
        [
            name,
            f"{each.psi:.3f}",
            each.change or ("stable" if each.psi < LEAST_PSI else "within chance"),
        ]
        for name, each in _by_psi(drift)
    ]
    drifted = sum(each.drifted for each in drift.values())
    caption = (
        f"The population stability index (PSI) is 0 for no change, and notable from {LEAST_PSI}."
    )
    shown = len(rows) if details else int(np.clip(drifted, LISTED, 3 * LISTED))
    return TextTable(caption, ["column", "PSI", "since training"], rows, 1, True, shown)


def _by_psi(drift: dict[str, Drift]) -> list[tuple[str, Drift]]:
    return sorted(drift.items(), key=lambda pair: (not pair[1].drifted, -pair[1].psi))
