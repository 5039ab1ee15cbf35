"""The page behind a verdict: each of its comparisons, with the figures that decided it."""

from collections.abc import Mapping
from html import escape

import pandas as pd

from fewshot_lib.figures.run_page import facts_list, whole_page
from fewshot_lib.studies.answers import shots
from fewshot_lib.studies.verdict_rule import QUESTIONS
from fewshot_lib.studies.verdicts import FRAGILE, marked, written_p

_KEY = """<p>A gap is the first row minus the second, in points, with its 95% interval. The p-value is
corrected for the number of comparisons, and the interval is not. So an interval can exclude zero in an
undecided comparison. See
<a href="../book/holds.html#how-a-verdict-is-reached">how a verdict is reached</a>, and
<a href="../book/holds.html#the-evidence">all comparisons in one figure</a>.</p>"""


def verdict_page(judged: pd.DataFrame, tables: Mapping[str, str]) -> str:
    """`judged` has the comparisons of one verdict. `tables` is as for `whole_page`."""
    first = judged.iloc[0]
    how = "like with like" if first.like_with_like else "as the paper compares it"
    answers = " ".join(f"Its {each}: <strong>{marked(judged, each)}</strong>." for each in QUESTIONS)
    sections = [f"<p>At {shots(first.k_shot)}, {how}. {answers}</p>"]
    if FRAGILE in answers:
        sections.append(f"<p>{FRAGILE} This verdict changes if one replicate is dropped.</p>")
    if remarks := f"{first.claim.unlike} {first.claim.caveat}".strip():
        sections.append(f"<p>{escape(remarks)}</p>")
    for each in judged.itertuples():
        facts = {
            "our gap": each.gap,
            "the paper's gap": each.comparison.paper or "none given",
            "replicates": len(each.gaps),
            "adjusted p": written_p(each.adjusted_p) or "none",
            "size": each.size_outcome,
            "direction": each.direction_outcome,
        }
        name = f"{each.comparison.label} {each.comparison.condition}"
        sections.append(f"<h2>{escape(name)}</h2>{facts_list(facts)}")
    return whole_page(first.says, [*sections, _KEY], tables)
