"""What drives a model, and its card, for a reader who has not seen the docs."""

from collections.abc import Iterator
from textwrap import shorten

import numpy as np

from trimtab.data.levels import level_names
from trimtab.model.card import Band, Card, Column, Effect
from trimtab.model.decision import describe_rule
from trimtab.model.explanations.effects import OTHER
from trimtab.model.explanations.units import MISSING
from trimtab.report.document import Block, Chart, Figure, Notes, Report, Section, Series, TextTable
from trimtab.report.sections.answer_figures import BARS
from trimtab.report.sections.figures import around
from trimtab.report.wording import amount, number, percent
from trimtab.wording import count, listing

LISTED, DRAWN = 12, 24  # columns in a terminal, and on a page
NOTABLE_SHARE = 0.01  # of the rows, for a band to be named as the highest or lowest
CALIBRATIONS = {
    "sigmoid": "Adjusted on held-out rows by a smooth curve (sigmoid), to match the real rate.",
    "isotonic": "Adjusted on held-out rows in steps (isotonic), to match the real rate.",
    "prior": "Corrected for rebalancing only (prior), and not checked against outcomes.",
    "none": "The classifier's own, which need not match the real rate.",
}


def explanation(card: Card, from_training: bool, details: bool) -> Report:
    """`card` has effects, which come from the training rows or else from made-up ones."""
    page = _Effects(card, details)
    opening = [*page.opening()]
    if card.evidence.beats_chance is False:
        opening.insert(0, "This model is not shown to beat chance. Do not rely on what follows.")
    if not card.exact:
        opening.append(f"The effects are approximate: {card.pipeline} has no exact ones.")
    if not from_training:
        opening.append(
            "This file is from Trimtab 0.1, and lacks its date, units, the intervals of its scores "
            "and a summary of its effects. Those below come from made-up rows. Fit it again to "
            "have them all."
        )
    sections = [
        Section("What matters", [page.importance()]),
        Section("How each column moves the risk", [*page.shapes()]),
        Section("The model's card", [_facts(card), _promised(card)]),
        Section("Limits", [Notes([*_limits(card)])]),
    ]
    return Report(f"What drives {card.pipeline} on {card.dataset}", opening, sections)


def ranked(card: Card) -> list[tuple[Column, Effect]]:
    """The columns with their effects, the most important first."""
    found = [(column, column.effect) for column in card.columns if column.effect]
    return sorted(found, key=lambda pair: -pair[1].importance)


def promised_on(card: Card) -> str:
    later = card.evidence.split == "time-ordered"
    return "rows later than those it had learnt from" if later else "rows held out from training"


def score_with_interval(score: float | None, low: float, high: float) -> str:
    text = number(np.nan if score is None else score)
    return f"{text} ({number(low)} to {number(high)})" if np.isfinite(low) else text


class _Effects:
    def __init__(self, card: Card, details: bool) -> None:
        self.card, self.details, self.columns = card, details, ranked(card)
        self.total = sum(effect.importance for _, effect in self.columns) or 1.0
        self.classes = level_names(card.labels[1:] if card.binary else card.labels)
        self.on_odds = card.binary and card.gives_probability and card.calibration != "isotonic"

    def opening(self) -> Iterator[str]:
        card, (column, effect) = self.card, self.columns[0]
        aim = f"whether {card.target} is {card.labels[1]!r}" if card.binary else card.target
        yield f"From {count(len(self.columns), 'column')}, the model predicts {aim}."
        output, lowest, highest = self._extremes(effect)
        if lowest is not highest:
            apart = highest.effect[output] - lowest.effect[output]
            size = (
                f"the odds are {self._size(apart)[1:]} times as high as"
                if self.on_odds
                else (f"{self.classes[output]!r} is more likely than")
            )
            yield (
                f"{column.name} matters most. Where it is {highest.label}, {size} where it is "
                f"{lowest.label}, other things being equal."
            )

    def importance(self) -> Figure:
        drawn = self.columns[:DRAWN]
        shares = [100 * effect.importance / self.total for _, effect in drawn]
        rows = np.repeat(range(len(drawn)), 2).tolist()
        bars = Series("segments", [x for each in shares for x in (0, each)], rows, 0, width=6)
        ranges = (0, 1.06 * max(shares) or 1), (-0.6, len(drawn) - 0.4)
        names = [column.name for column, _ in drawn]
        chart = Chart("Importance", "% of all columns' effects", "", *ranges, [bars], names)
        caption = (
            "How far each column moves a typical row's risk, as a share of all columns' moves."
        )
        header = ["column", "importance", "shape", "lowest at", "highest at"]
        key = "A shape runs from low values to high, and then gaps, or over the levels."
        key += " ×2 doubles the odds." if self.on_odds else ""
        cells = [self._summary(*each) for each in self.columns]
        shown = len(cells) if self.details else LISTED
        header += [] if self.card.binary else ["for"]
        sketch = TextTable(key, header, cells, 1, True, shown)
        if len(self.columns) > DRAWN:
            caption += f" These are the first {DRAWN} of {len(self.columns):,}."
        return Figure(caption, [chart], sketch)

    def shapes(self) -> Iterator[Block]:
        drawn = self.columns[:DRAWN]
        limits = around(np.array([0, *(x for _, e in drawn for b in e.bands for x in b.effect)]))
        meaning = "×2 doubles the odds" if self.on_odds else "0 changes nothing"
        caption = (
            f"Against an average row of training: {meaning}. To the right, the risk is higher."
        )
        yield Figure(caption, [self._chart(*each, limits) for each in drawn])
        header = ["column", "where it is", "rows", *(["odds"] if self.on_odds else self.classes)]
        rows = [
            [column.name, band.label, percent(band.share), *map(self._size, band.effect)]
            for column, effect in self.columns
            for band in effect.bands
        ]
        if self.details:
            yield TextTable("Every effect", header, rows, 2, terminal_rows=len(rows))
        else:
            caption = "The most important one, against an average row. --details shows all."
            yield TextTable(caption, header, rows[: len(drawn[0][1].bands)], 2)

    def _summary(self, column: Column, effect: Effect) -> list[str]:
        output, lowest, highest = self._extremes(effect)
        values = np.array([band.effect[output] for band in effect.bands[:13]])
        heights = (values - values.min()) / max(np.ptp(values), 0.5)  # so that noise looks flat
        shape = "".join(BARS[round(each * (len(BARS) - 1))] for each in heights)
        ends = [
            f"{shorten(band.label, 32, placeholder='…')} {self._size(band.effect[output])}"
            if lowest is not highest
            else "–"
            for band in (lowest, highest)
        ]
        which = [] if self.card.binary else [self.classes[output]]
        return [column.name, f"{effect.importance / self.total:5.1%}", shape, *ends, *which]

    def _extremes(self, effect: Effect) -> tuple[int, Band, Band]:
        """The output that the column moves most, and the bands where it is lowest and highest."""
        bands = [band for band in effect.bands if band.share >= NOTABLE_SHARE] or effect.bands
        values = np.array([band.effect for band in bands]).round(6)
        output = int(np.ptp(values, axis=0).argmax())
        return output, bands[values[:, output].argmin()], bands[values[:, output].argmax()]

    def _size(self, effect: float) -> str:
        if not self.on_odds:
            return f"{effect:+.2f}"
        factor = np.exp(np.clip(effect, -20, 20))
        return f"×{factor:,.0f}" if factor >= 10 else f"×{factor:#.2g}".rstrip(".")

    def _chart(self, column: Column, effect: Effect, limits: tuple[float, float]) -> Chart:
        bands, ends = effect.bands, (-0.6, len(effect.bands) - 0.4)
        joined = 0 if column.levels else sum(b.label not in (MISSING, OTHER) for b in bands)
        series = [Series("line", (0, 0), ends)]
        for output, name in enumerate(self.classes):
            x, label = [band.effect[output] for band in bands], "" if self.card.binary else name
            if joined:
                series.append(Series("line", x[:joined], range(joined), output))
            series.append(Series("points", x, range(len(x)), output, label, 3))
        ticks = {}
        if self.on_odds:
            step = int(np.ceil(np.ptp(limits) / np.log(2) / 6))
            powers = range(
                step * int(limits[0] / np.log(2) / step), int(limits[1] / np.log(2)) + 1, step
            )
            ticks = {n * np.log(2): f"×{2.0**n:g}" if n >= 0 else f"÷{2.0**-n:g}" for n in powers}
        scale = "odds" if self.on_odds else "score"
        return Chart(column.name, scale, "", limits, ends, series, [b.label for b in bands], ticks)


def _facts(card: Card) -> TextTable:
    classes = (f"{label!r} in {n:,}" for label, n in zip(card.labels, card.counts, strict=True))
    weight = card.evidence.weight
    weighted = f", with weights that sum to {amount(weight)}" if weight else ""
    facts = {
        "Data": f"{card.dataset}: {sum(card.counts):,} rows{weighted}",
        "Outcome": f"{card.target} is {listing(classes)} of them",
        "Fitted": f"{card.date or 'On an unknown date'}, by Trimtab {card.versions.get('trimtab')}",
        "Method": f"{card.pipeline}{_settings(card)}",
        "Columns": listing(card.names, 40),
        "Rule": describe_rule(card),
        "Risks": CALIBRATIONS[card.calibration] if card.gives_probability else "It gives none.",
        "Checksum": card.data_hash[:16],
    }
    return TextTable("", ["item", "value"], [list(each) for each in facts.items()], prose=True)


def _promised(card: Card) -> TextTable:
    evidence, rows = card.evidence, []
    for name, score in evidence.scores.items():
        known = evidence.promises.get(name)
        rows.append(
            [name, score_with_interval(score, *((known and known.interval) or (np.nan,) * 2))]
        )
    caption = f"Promised scores, measured on {promised_on(card)}{_rule(card)}."
    return TextTable(caption, ["metric", "score (95% interval)"], rows, prose=True)


def _limits(card: Card) -> Iterator[str]:
    yield from card.evidence.cautions
    yield (
        "Effects say how the model reads a row, and not what causes the outcome. Columns that go "
        "together share their credit."
    )
    rate = f" ({card.target} is {card.labels[1]!r} in {percent(card.rate)})" if card.binary else ""
    yield (
        f"The promise is for rows like those of training{rate}. Once new outcomes are known, "
        "check it with `trimtab evaluate`."
    )
    if min(card.counts) < 100:
        yield f"The rarest class had only {count(min(card.counts), 'row')}, so shapes are rough."


def summary(card: Card) -> Report:
    """What a model is and does, a sentence each."""
    evidence, rows = card.evidence, f"all {sum(card.counts):,}"
    if card.sampled_from:
        rows = f"a sample of {sum(card.counts):,} of the {card.sampled_from:,}"
    scores = (f"{name} {number(np.nan if x is None else x)}" for name, x in evidence.scores.items())
    where = "On later rows" if evidence.split == "time-ordered" else "In cross-validation"
    sentences = [
        *(["This model is not shown to beat chance."] if evidence.beats_chance is False else []),
        f"Fitted {card.pipeline} on {rows} rows of {card.dataset}{_settings(card)}.",
        f"It needs {count(len(card.columns), 'column')}: {listing(card.names, 12)}.",
        f"{describe_rule(card)} Calibration: {card.calibration}.",
        f"{where}{_rule(card)}: {', '.join(scores)}.",
    ]
    return Report("", sentences, [])


def _settings(card: Card) -> str:
    return "".join(f", {name} = {value}" for name, value in card.tuned.items())


def _rule(card: Card) -> str:
    return "".join(f", with {name} = {value:g}" for name, value in card.evidence.decision.items())
