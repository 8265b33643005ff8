"""The answer for one table, on one page, for a reader who has not seen the docs."""

import math
import shlex
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from textwrap import shorten

import numpy as np

from trimtab.config.experiment import NONE, Decision
from trimtab.fold.prediction import Prediction
from trimtab.report import sentences
from trimtab.report.document import Block, Section, TextTable
from trimtab.report.sections import answer_figures
from trimtab.report.sections.frontier import kept_columns
from trimtab.report.sections.setting import problems
from trimtab.report.wording import amount, number, percent
from trimtab.stats import risk
from trimtab.stats.analysis import Analysis
from trimtab.stats.capacity import SHARES, Review, capacity, review
from trimtab.stats.choice import Choice, choose
from trimtab.stats.paired import Difference, mean_interval
from trimtab.stats.questions import is_balanced
from trimtab.wording import count, listing

# In characters, so that the page fits forty lines of a terminal.
CAUTIONS_ROOM, LONGEST_CAUTION, NAMES_ROOM = 640, 300, 280


def cautions(analysis: Analysis) -> list[str]:
    """Whatever makes the result unsafe, the gravest first, as far as there is room."""
    causes = [text for block in problems(analysis.record) for text in block.items]
    found = [*sentences.warnings(analysis), *causes[:1], *analysis.manifest.datasets[0].cautions]
    found = [shorten(text, LONGEST_CAUTION, placeholder=" …") for text in found]
    shown = int(np.searchsorted(np.cumsum([len(text) for text in found]), CAUTIONS_ROOM, "right"))
    return (
        found
        if shown == len(found)
        else [*found[:shown], f"{len(found) - shown} more: see --details."]
    )


def answer(analysis: Analysis, folder: Path | None) -> list[Section]:
    choice = choose(analysis, 0)
    if choice is None or analysis.nothing_beats_chance(0):
        advice = (
            "Look for better columns or more rare rows."
            if choice
            else "Mend the cause, and run again."
        )
        return [Section("Next", [f"No model is recommended. {advice} --details has the scores."])]
    page = _Page(analysis, choice)
    parts: dict[str, list[Block]] = {
        "Model": [*page.model()],
        "Columns": [*page.columns()],
        "Rebalancing": [*page.rebalancing()],
        "Reviewing": [*page.reviewing()],
        "Next": [
            f"trimtab fit {shlex.quote(str(folder))} -o model.skops"
            if folder and page.summary.entry  # a table from Python is not in the folder
            else "trimtab.fit(result)"
        ],
    }
    return [Section(title, blocks) for title, blocks in parts.items() if blocks]


def capacity_table(reviews: list[Review], total: float, by_weight: bool) -> TextTable:
    """`total` is the number of rows, or their weight."""
    header = ["weight" if by_weight else "review", "of all", "catches", "precision"]
    sizes = (each.share * total for each in reviews)
    amounts = (amount(size, 4) if by_weight else count(size, "row") for size in sizes)
    cells = [[text, *map(percent, each)] for text, each in zip(amounts, reviews, strict=True)]
    return TextTable("", [*header, "from a risk of"], cells, labels=0)


class _Page:
    def __init__(self, analysis: Analysis, choice: Choice) -> None:
        self.analysis, self.choice = analysis, choice
        self.summary, self.metric = analysis.manifest.datasets[0], analysis.metric.label
        self.rare = self.summary.classes[self.summary.rare]
        self.decision = Decision.model_validate(analysis.manifest.rule)
        self.risks = risk.calibrated(analysis.record, 0, choice.pipeline)

    def model(self) -> Iterator[Block]:
        record, summary, at = self.analysis.record, self.summary, self.choice.pipeline
        scores = (record.later if summary.later_folds else record.values)[0][at, :, 0]
        about = record.manifest.summaries.get(record.manifest.pipelines[at][2], "").rstrip(".")
        about = f": {shorten(about, 80, placeholder=' …')}" if about else ""
        text = f"Use {record.names[at]}{about}. Expect {self.metric} {number(scores.mean())}"
        if interval := mean_interval(scores, summary.test_ratio):
            low, high = interval
            text += f" (95% interval {number(low)} to {number(high)})"
        where = "later" if summary.looks_ahead else "new"
        yield f"{text} on {where} rows. {self._in_cases()}".strip()
        # A sigmoid that was fitted to the later rows would hide how their rate has drifted.
        if (
            risks := risk.pooled(record, 0, at, "probability")
            if summary.looks_ahead
            else self.risks
        ):
            yield answer_figures.calibration(risks)

    def columns(self) -> Iterator[Block]:
        at, every = self.choice.pipeline, len(self.summary.columns)
        paths = [path for path in self.analysis.frontiers[0] if path.has(at)]
        kept = kept_columns(self.analysis, 0, at)
        most = int(np.searchsorted(np.cumsum([len(name) + 2 for name in kept]), NAMES_ROOM)) + 1
        names = shorten(listing(kept, max(most, 2)), NAMES_ROOM + 30)
        keep = f"Keep {len(kept):,} of {every:,}: {names}."
        if not paths:
            said = " ".join(sentences.columns(self.analysis))
            if text := (f"{keep} {said}" if len(kept) < every else said):
                yield text
            return
        first, point = paths[0].points[0], paths[0].at(at)
        if point is first:
            nearest = paths[0].points[min(1, len(paths[0].points) - 1)]
            text = f"Keep all {len(kept):,}."
            if nearest is not first:
                loss = number(nearest.loss.high)
                text += f" With {nearest.columns:g}, {self.metric} may be {loss} worse."
        else:
            text = f"{keep} {self._loss(point.loss)}"
        if point.price is not None and point is not first:
            prices = self.analysis.manifest.frontier["prices"]
            before, after = amount(first.price or 0), amount(sum(map(prices.get, kept)))
            text += f" The price falls from {before} to {after}."
        yield text
        yield answer_figures.frontier(paths[0], point, self.metric, self.analysis.sign)

    def rebalancing(self) -> Iterator[Block]:
        analysis, labels = self.analysis, self.analysis.manifest.pipelines
        if all(sampler == NONE for _, sampler, _ in labels):
            if is_balanced(self.summary):
                yield "Not needed: the classes are about equal in size."
            return
        tried = [
            each
            for each in analysis.comparisons[0]
            if labels[each.pipeline][1] != NONE == labels[each.baseline][1]
            and not analysis.thinning[each.pipeline]
            and labels[each.pipeline][::2] == labels[self.choice.uncut][::2]
            and math.isfinite(each.difference.estimate)
        ]
        if not tried:
            if said := " ".join([*sentences.sampling(analysis), *sentences.risk(analysis)]):
                yield said
            return
        gains = {
            labels[each.pipeline][1]: sorted(
                analysis.sign * end for end in astuple(each.difference)[:3]
            )
            for each in tried
        }
        names, most = listing(gains, 6), max(high for _, _, high in gains.values())
        if (used := labels[self.choice.pipeline][1]) in gains:
            low, gain, high = map(number, gains[used])
            text = f"Yes: {used} gains {gain} in {self.metric} (95% interval {low} to {high})."
        elif most > 0:
            lead = "No." if most <= analysis.margin else "Not shown to help."
            text = f"{lead} It gains at most {number(most)} in {self.metric} (tried: {names})."
        else:
            text = f"No. It only lowers the score (tried: {names})."
        yield " ".join([text, *([] if analysis.frontiers[0] else sentences.risk(analysis))])

    def reviewing(self) -> Iterator[Block]:
        if not self.risks:
            return
        summary, shares = self.summary, list(SHARES)
        if self.decision.budget:  # in place of the nearest share, so the table keeps its length
            share = self._flagged(self.risks).share or shares[0]
            shares[int(np.argmin(np.abs(np.log(np.divide(shares, share)))))] = share
        total = summary.weight or summary.rows
        whole = f"a weight of {amount(total)}" if summary.own_weights else f"{total:,.0f}"
        first = "riskiest rows" if summary.binary else f"rows likeliest to be {self.rare!r:.40}"
        yield f"The {first} first, out of {whole}:"
        yield capacity_table(capacity(*self.risks, shares), total, summary.own_weights)
        yield answer_figures.gains(self.risks, self.rare)

    def _loss(self, loss: Difference) -> str:
        size, worst = f"{number(abs(loss.estimate))} in {self.metric}", number(loss.high)
        if loss.estimate > self.analysis.margin:  # as --max-columns may ask
            return f"So few lose {size}, and may lose {worst}."
        if loss.high <= 0:
            return "The cut loses nothing."
        if loss.estimate < -self.analysis.margin:
            return f"The cut seems to gain {size}, and loses at most {worst}."
        return f"The cut loses at most {worst} in {self.metric}."

    def _in_cases(self) -> str:
        if not self.risks or self.decision.own:
            return ""
        rate = np.average(self.risks.y, weights=self.risks.weights)
        found, among = self._flagged(self.risks), 1000 if rate >= 0.01 else 100_000
        opening = "By weight, of" if self.summary.own_weights else "Of"
        return (
            f"{opening} {among:,} rows, {among * rate:,.0f} are {self.rare!r:.40}. "
            f"It flags {among * found.share:,.0f}, "
            f"and so catches {among * rate * found.recall:,.0f} of them."
        )

    def _flagged(self, held_out: risk.Pooled) -> Review:
        """What the run's rule makes of calibrated risks."""
        y, risks, weights = held_out
        if not self.summary.binary:  # a row goes to the likeliest of all classes
            folds = self.analysis.record.out_of_fold[0, self.choice.pipeline]
            labels = np.concatenate([each.prediction.decide(self.decision) for each in folds])
            return review(labels == self.summary.rare, *held_out)
        shares = np.bincount(y, weights) / weights.sum()
        made = Prediction(risks, risks, None, shares, shares)
        flags = made.decide_on(self.decision, y, weights, self.summary.population)
        return review(flags == 1, *held_out)
