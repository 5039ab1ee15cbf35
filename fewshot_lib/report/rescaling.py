"""The paper's equations as printed, beside our rescaled ones, from the published replicates."""

from collections.abc import Sequence

from IPython.display import HTML

from fewshot_lib.evidence.commands import records_command
from fewshot_lib.evidence.paper import five_way_figure
from fewshot_lib.evidence.replicates import levels
from fewshot_lib.evidence.tuning import AS_PRINTED
from fewshot_lib.evidence.verdicts import Verdict
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate, paired
from fewshot_lib.report.formats import grid_as_html

_AFRESH = records_command("verdicts")


def show_printed_levels() -> HTML:
    rows = {}
    for method, settings in AS_PRINTED.items():
        printed, rescaled = levels(method, settings), levels(method)
        rows[METHODS[method].label] = {
            ("micro-F1", "the paper"): f"{five_way_figure(method):.1f}",
            ("micro-F1", "not rescaled"): str(estimate(printed)),
            ("micro-F1", "rescaled"): str(estimate(rescaled)),
            ("paired", "gain"): paired(rescaled, printed).signed(),
        }
    notes = "In percent, with 95% intervals over five replicates. The rescaled and the unrescaled runs "
    notes += "each have the settings of their own search. Rescaled TAML has ATAML's."
    return HTML(
        grid_as_html("With and without the rescaling, on minireuters at 5-way 1-shot", rows, notes, _AFRESH)
    )


def show_printed_evidence(found: Sequence[Verdict]) -> HTML:
    rows = {
        f"{ours.comparison.label} {ours.comparison.condition}": {
            ("the paper", "gap"): ours.comparison.paper_text,
            ("not rescaled", "gap"): printed.gap.signed(),
            ("not rescaled", "outcome"): printed.outcome,
            ("rescaled", "gap"): ours.gap.signed(),
            ("rescaled", "outcome"): ours.outcome,
        }
        for verdict in found
        for ours in verdict.evidence
        if (printed := ours.as_printed)
    }
    notes = "Points, with uncorrected 95% intervals over five replicates. The outcomes that are not rescaled "
    notes += "are corrected as the verdicts are, with these rows in place of their rescaled twins."
    return HTML(grid_as_html("The comparisons that we made both ways", rows, notes, _AFRESH))
