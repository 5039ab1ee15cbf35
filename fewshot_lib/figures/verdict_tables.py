"""The verdicts, and the figures behind them, as tables."""

from collections import Counter
from collections.abc import Sequence
from html import escape

import numpy as np
from IPython.display import HTML

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.figures.formats import grid_as_html
from fewshot_lib.figures.grid import Column, Entry
from fewshot_lib.figures.repeat import place_for_commands
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import first_metric, published
from fewshot_lib.studies.replicates import SHOTS, replicate_specs
from fewshot_lib.studies.tables import listed
from fewshot_lib.studies.verdicts import Evidence, Outcome, Verdict, by_claim

_AFRESH = records_command("verdicts")
_PHRASES: dict[Outcome, tuple[str, str]] = {  # For one thing, and for several.
    "holds": ("holds", "hold"),
    "in part": ("holds in part", "hold in part"),
    "no material difference": ("shows no material difference", "show no material difference"),
    "undecided": ("is undecided", "are undecided"),
    "contradicted": ("is contradicted", "are contradicted"),
}
_CAUTION = (
    "A verdict is about our reconstruction. “Contradicted” does not mean that a paper's figures are wrong."
)


def shots(k_shot: int) -> str:
    return "1 shot" if k_shot == 1 else f"{k_shot} shots"


def _tally(evidence: Sequence[Evidence]) -> str:
    """Such as "2 hold and 1 is undecided"."""
    counts = Counter(each.outcome for each in evidence)
    return listed([f"{count} {_PHRASES[outcome][count > 1]}" for outcome, count in counts.items()])


def remarks(verdicts: Sequence[Verdict]) -> list[str]:
    """What a reader must know before trusting a claim's verdicts, a sentence at a time."""
    said = []
    for verdict in verdicts:
        at = f"At {shots(verdict.k_shot)}"
        if any(each.outcome != verdict.outcome for each in verdict.evidence):
            said.append(f"{at}, of its {len(verdict.evidence)} comparisons, {_tally(verdict.evidence)}.")
        if (alike := verdict.like_with_like) and alike.outcome != verdict.outcome:
            as_in_paper, when_alike = _PHRASES[verdict.outcome][0], _PHRASES[alike.outcome][0]
            said.append(
                f"{at} it {as_in_paper} as the paper compared it, but like with like it {when_alike}."
            )
    if unlike := verdicts[0].claim.unlike:
        said.append(f"We could not test it as published. {unlike}")
    if caveat := verdicts[0].claim.caveat:
        said.append(caveat)
    return said


def _row(heading: str, verdicts: Sequence[Verdict], kind: str = "claim") -> str:
    badges = (f'<span class="outcome {v.outcome.replace(" ", "-")}">{v.outcome}</span>' for v in verdicts)
    cells = "".join(f"<td>{badge}</td>" for badge in badges)
    return f'<tr class="{kind}"><th scope="row">{heading}</th>{cells}</tr>'


def _rows(verdicts: Sequence[Verdict], with_remarks: bool) -> str:
    """A claim as the paper compared it, then like with like, then the remarks on both."""
    claim = verdicts[0].claim
    rows = _row(escape(f"{claim.says} ({claim.where})" if with_remarks else claim.says), verdicts)
    if alike := [each.like_with_like for each in verdicts if each.like_with_like]:
        rows += _row("the same, like with like", alike, "alike")
    if with_remarks and (said := " ".join(remarks(verdicts))):
        rows += f'<tr><td colspan="{1 + len(SHOTS)}" class="remarks">{escape(said)}</td></tr>'
    return rows


def _table(title: str, body: str, notes: str) -> HTML:
    head = "".join(f'<th scope="col">{name}</th>' for name in ("claim", *map(shots, SHOTS)))
    return HTML(
        f'<div class="scores words"><p class="title">{escape(title)}</p>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        f'<p class="notes">{escape(notes)}</p>{place_for_commands("table", _AFRESH)}</div>'
    )


def show_summary() -> HTML:
    body = "".join(_rows(verdicts, with_remarks=False) for verdicts in by_claim().values())
    notes = "“Like with like” compares rows that learn a task by one recipe. Their budgets can still differ. "
    notes += _CAUTION
    return _table("The papers' claims, on tasks with five labels", body, notes)


def show_verdicts(*chapters: str) -> HTML:
    """The verdicts on the claims of some chapters, or of all."""
    shown = [each for each in by_claim().values() if not chapters or each[0].claim.chapter in chapters]
    body = "".join(_rows(verdicts, with_remarks=True) for verdicts in shown)
    return _table("Verdicts at 5-way, from the published records", body, _CAUTION)


def show_evidence(found: Sequence[Verdict]) -> HTML:
    rows = {
        f"{each.comparison.label} {each.comparison.condition}": {
            ("gap", "paper"): each.comparison.paper_text,
            ("gap", "ours"): each.gap.signed(),
            ("test", "d"): f"{each.effect_size:+z.1f}",
            ("test", "adjusted p"): f"{each.adjusted_p:.3f}" if each.adjusted_p >= 0.001 else "<0.001",
            ("test", "outcome"): each.outcome,
        }
        for verdict in found
        for each in verdict.all_evidence
    }
    notes = "Gaps are in points, with 95% intervals. d is the gap in standard deviations. "
    notes += "p tests the gap against zero, or the row's own margin. It is corrected for the number of "
    notes += "comparisons, and the intervals are not. So an interval can exclude zero in an undecided row."
    return HTML(grid_as_html(f"Every comparison at {shots(found[0].k_shot)}", rows, notes, _AFRESH))


def _replicates_row(method: str) -> dict[Column, str | Entry]:
    records = [published(spec) for spec in replicate_specs(method)]
    scores = [estimate(first_metric(record)) for record in records]
    paper = five_way_figure(method)
    row: dict[Column, str | Entry] = {}
    for number, (record, score) in enumerate(zip(records, scores, strict=True), start=1):
        row["replicate", str(number)] = Entry(f"{score.mean:.1f}", record=record)
    row["all five", "ours"] = str(estimate([score.mean for score in scores]))
    row["all five", "one split's ±"] = f"{np.mean([score.ci95 for score in scores]):.1f}"
    row["the paper", "one split"] = "" if paper is None else f"{paper:.1f}"
    return row


def show_replicates(methods: Sequence[str]) -> HTML:
    rows = {METHODS[method].label: _replicates_row(method) for method in methods}
    notes = "In percent. “One split's ±” is the mean half-width of the 95% interval that episodes alone "
    notes += "give. MAML and the fine-tuned networks were tested on fewer episodes than the other rows. "
    notes += (
        "So a paired gap, which uses the episodes that both rows had, is not a difference of these means."
    )
    title = "Micro-F1 on five replicates of minireuters, at 5-way 1-shot"
    return HTML(grid_as_html(title, rows, notes, _AFRESH))
