"""The verdicts, and the figures behind them, as tables."""

from collections import Counter
from collections.abc import Sequence
from html import escape

import numpy as np
from IPython.display import HTML

from fewshot_lib.evidence.commands import records_command
from fewshot_lib.evidence.confounds import differs_in_adapting, differs_in_reading, network_words
from fewshot_lib.evidence.paper import five_way_figure
from fewshot_lib.evidence.published import first_metric, published
from fewshot_lib.evidence.replicates import replicate_specs
from fewshot_lib.evidence.tables import listed
from fewshot_lib.evidence.verdicts import Evidence, Outcome, Verdict, by_outcome, verdicts
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.report.formats import grid_as_html
from fewshot_lib.report.grid import Column, Entry
from fewshot_lib.report.repeat import place_for_commands

_AFRESH = records_command("verdicts")
_PHRASES = {  # For one comparison, and for several.
    "holds": ("holds", "hold"),
    "contradicted": ("is contradicted", "are contradicted"),
    "undecided": ("is undecided", "are undecided"),
    "not tested": ("was not tested", "were not tested"),
}


def _in_words(title: str, rows: Sequence[tuple[Outcome, str]], notes: str) -> HTML:
    """Each row is an outcome, and HTML that says what has it."""
    body = ""
    for outcome, words in rows:
        badge = f'<span class="outcome {outcome.replace(" ", "-")}">{outcome}</span>'
        body += f'<tr><th scope="row">{badge}</th><td>{words}</td></tr>'
    return HTML(
        f'<div class="scores words"><p class="title">{escape(title)}</p><table>{body}</table>'
        f'<p class="notes">{escape(notes)}</p>{place_for_commands("table", _AFRESH)}</div>'
    )


def _tally(evidence: Sequence[Evidence | None]) -> str:
    """Such as "2 hold and 1 is undecided", or with one comparison "it holds"."""
    parts = []
    for outcome, count in Counter(each.outcome if each else "not tested" for each in evidence).items():
        singular, plural = _PHRASES[outcome]
        subject = "it" if len(evidence) == 1 else count
        parts.append(f"{subject} {singular if count == 1 else plural}")
    return listed(parts)


def _remarks(verdict: Verdict) -> list[str]:
    """What a reader must know before trusting a verdict, a sentence at a time."""
    claim, evidence = verdict.claim, verdict.evidence
    remarks = []
    if any(each.outcome != verdict.outcome for each in evidence):
        remarks.append(f"Of its {len(evidence)} comparisons, {_tally(evidence)}.")
    if verdict.depends_on_rescaling:
        remarks.append(f"Without our rescaling, {_tally([each.as_printed for each in evidence])}.")
    if differs_in_reading(claim):
        remarks.append(
            f"Our ATAML reads {network_words()} words of a story, and these rivals read all of it."
        )
    if differs_in_adapting(claim):
        remarks.append(
            "The rows also differ in how they adapt. A network that is not meta-trained is fine-tuned in all "
            "its weights, with Adam. A meta-learner takes its own inner steps, which in ATAML and TAML move "
            "few weights."
        )
    if claim.unlike:
        remarks.append(f"We could not test it as published. {claim.unlike}")
    return remarks


def show_summary() -> HTML:
    rows = [(outcome, escape(". ".join(claims) + ".")) for outcome, claims in by_outcome(verdicts()).items()]
    notes = "A verdict is about our reconstruction. “Contradicted” does not mean that a paper's figures "
    notes += "are wrong."
    return _in_words("The papers' claims, at 5-way 1-shot", rows, notes)


def show_verdicts(*chapters: str) -> HTML:
    """The verdicts on the claims of some chapters, or of all."""
    rows = []
    for verdict in verdicts():
        if chapters and verdict.claim.chapter not in chapters:
            continue
        words = escape(f"{verdict.claim.says} ({verdict.claim.where})")
        if remarks := _remarks(verdict):
            words += f'<small class="remarks">{escape(" ".join(remarks))}</small>'
        rows.append((verdict.outcome, words))
    notes = "A verdict is about our reconstruction. "
    notes += f"Our networks read only the first {network_words()} words of a text, "
    notes += "and the attentive ones rescale the document vector."
    return _in_words("Verdicts at 5-way 1-shot, from the published records", rows, notes)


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
        for each in verdict.evidence
    }
    notes = "Gaps are in points, with 95% intervals. d is the gap in standard deviations. "
    notes += "p tests the gap against the row's margin. It is corrected for the number of comparisons, and "
    notes += "the intervals are not. So an interval can exclude zero while its row is undecided."
    return HTML(grid_as_html("Every comparison", rows, notes, _AFRESH))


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
