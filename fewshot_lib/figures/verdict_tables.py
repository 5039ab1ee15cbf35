"""The verdicts as a table of words: a badge for each claim and number of shots, and remarks below them."""

from html import escape

import pandas as pd
from IPython.display import HTML

from fewshot_lib.figures.repeat import place_for_commands
from fewshot_lib.storage import digest
from fewshot_lib.studies.answers import shots
from fewshot_lib.studies.verdicts import remarks


def verdict_name(judged: pd.DataFrame) -> str:
    """Of the site's page about the verdict on these comparisons."""
    first = judged.iloc[0]
    return f"verdict-{digest([first.says, int(first.k_shot), bool(first.like_with_like)])}"


def show_verdicts(judged: pd.DataFrame, brief: bool = False) -> HTML:
    """Each claim as the paper compared it, then like with like, and then the remarks, unless `brief`."""
    headings, body = ["claim", *map(shots, judged.k_shot.unique())], ""
    for says, claim in judged.groupby("says", sort=False):
        name = says if brief else f"{says} ({claim.claim.iloc[0].where})"
        for alike, rows in claim.groupby("like_with_like"):
            kind, heading = ("alike", "the same, like with like") if alike else ("claim", escape(name))
            body += f'<tr class="{kind}"><th scope="row">{heading}</th>'
            for _, own in rows.groupby("k_shot"):
                verdict = own.verdict.iloc[0]
                link = f'<a data-verdict="{verdict_name(own)}">{verdict}</a>'  # See site/evidence.py.
                body += f'<td><span class="outcome {verdict.replace(" ", "-")}">{link}</span></td>'
            body += "</tr>"
        if not brief and (said := " ".join(remarks(claim))):
            body += f'<tr><td colspan="{len(headings)}" class="remarks">{escape(said)}</td></tr>'

    title = "Verdicts at 5-way, from the published records"
    notes = "A verdict is about our reconstruction. "
    notes += "“Contradicted” does not mean that a paper's figures are wrong."
    if brief:
        title = "The papers' claims, on tasks with five labels"
        about = (
            "“Like with like” compares rows that learn a task by one recipe. Their budgets can still differ."
        )
        notes = f"{about} {notes}"
    head = "".join(f'<th scope="col">{name}</th>' for name in headings)
    return HTML(
        f'<div class="scores words"><p class="title">{escape(title)}</p>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        f'<p class="notes">{escape(notes)}</p>{place_for_commands("table", judged.attrs["afresh"])}</div>'
    )
