"""The page behind a verdict: each of its comparisons, with the figures that decided it."""

from collections.abc import Mapping
from html import escape

import pandas as pd

from fewshot_lib.figures.run_page import facts_list, whole_page
from fewshot_lib.studies.answers import shots

_KEY = """<p>A gap is the first row minus the second, in points, with its 95% interval. The p-value is
corrected for the number of comparisons, and the interval is not. So an interval can exclude zero in an
undecided comparison. See
<a href="../book/holds.html#how-a-verdict-is-reached">how a verdict is reached</a>, and
<a href="../book/holds.html#the-evidence">all comparisons in one figure</a>.</p>"""


def verdict_page(judged: pd.DataFrame, tables: Mapping[str, str]) -> str:
    """`judged` has the comparisons of one verdict. `tables` is as for `whole_page`."""
    first = judged.iloc[0]
    how = "like with like" if first.like_with_like else "as the paper compares it"
    sections = [f"<p>At {shots(first.k_shot)}, {how}: <strong>{first.verdict}</strong>.</p>"]
    if remarks := f"{first.claim.unlike} {first.claim.caveat}".strip():
        sections.append(f"<p>{escape(remarks)}</p>")
    for each in judged.itertuples():
        facts = {
            "our gap": each.gap,
            "the paper's gap": each.comparison.paper or "none given",
            "replicates": len(each.comparison.replicates),
            "adjusted p": f"{each.adjusted_p:.3f}" if each.adjusted_p >= 0.001 else "<0.001",
            "outcome": each.outcome,
        }
        name = f"{each.comparison.label} {each.comparison.condition}"
        sections.append(f"<h2>{escape(name)}</h2>{facts_list(facts)}")
    return whole_page(first.says, [*sections, _KEY], tables)
