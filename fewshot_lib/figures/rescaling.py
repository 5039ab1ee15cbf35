"""The paper's equations as printed, beside our rescaled ones, from the published replicates."""

from IPython.display import HTML

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.figures.formats import grid_as_html
from fewshot_lib.studies.claims import Comparison
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.replicates import levels
from fewshot_lib.studies.rescaling import gain, replicated_gap
from fewshot_lib.studies.tuning import AS_PRINTED

_AFRESH = records_command("verdicts")


def show_printed_levels() -> HTML:
    rows = {}
    for method, settings in AS_PRINTED.items():
        printed, rescaled = levels(method, settings), levels(method)
        rows[METHODS[method].label] = {
            ("micro-F1", "the paper"): f"{five_way_figure(method):.1f}",
            ("micro-F1", "not rescaled"): str(estimate(printed)),
            ("micro-F1", "rescaled"): str(estimate(rescaled)),
            ("paired", "gain"): gain(method).signed(),
        }
    notes = "In percent, with 95% intervals over five replicates. The rescaled and the unrescaled runs "
    notes += "each have the settings of their own search. Rescaled TAML has ATAML's."
    return HTML(
        grid_as_html("With and without the rescaling, on minireuters at 5-way 1-shot", rows, notes, _AFRESH)
    )


def show_printed_gaps(*comparisons: Comparison) -> HTML:
    rows = {
        each.label: {
            ("gap", "the paper"): each.paper_text,
            ("gap", "not rescaled"): replicated_gap(each.first, each.second, rescaled=False).signed(),
            ("gap", "rescaled"): replicated_gap(each.first, each.second).signed(),
        }
        for each in comparisons
    }
    notes = "In points, with 95% intervals over five replicates. These gaps have no part in the verdicts."
    return HTML(grid_as_html("The comparisons that we made both ways", rows, notes, _AFRESH))
