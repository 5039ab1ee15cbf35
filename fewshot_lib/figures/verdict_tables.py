"""The verdicts as a table of words: two badges for each claim and number of shots, and remarks below them."""

from html import escape

import pandas as pd
from IPython.display import HTML

from fewshot_lib.figures.repeat import place_for_commands
from fewshot_lib.storage import digest
from fewshot_lib.studies.answers import shots
from fewshot_lib.studies.robustness import other_readings, under_every_reading
from fewshot_lib.studies.verdict_rule import QUESTIONS
from fewshot_lib.studies.verdicts import FRAGILE, marked, remarks


def verdict_name(judged: pd.DataFrame) -> str:
    """Of the site's page about the verdict on these comparisons."""
    first = judged.iloc[0]
    return f"verdict-{digest([first.says, int(first.k_shot), bool(first.like_with_like)])}"


def show_verdicts(judged: pd.DataFrame) -> HTML:
    """Each claim as the paper compared it, then like with like, and then the remarks."""
    headings, body = ["claim", *map(shots, judged.k_shot.unique())], ""
    readings = under_every_reading()
    for says, claim in judged.groupby("says", sort=False):
        name = f"{says} ({claim.claim.iloc[0].where})"
        for alike, rows in claim.groupby("like_with_like"):
            kind, heading = ("alike", "the same, like with like") if alike else ("claim", escape(name))
            body += f'<tr class="{kind}"><th scope="row">{heading}</th>'
            for _, own in rows.groupby("k_shot"):
                body += f"<td>{''.join(_badge(own, question) for question in QUESTIONS)}</td>"
            body += "</tr>"
        if said := " ".join([*remarks(claim), *other_readings(readings, str(says))]):
            body += f'<tr><td colspan="{len(headings)}" class="remarks">{escape(said)}</td></tr>'

    title = "Verdicts at 5-way, on the network as drawn, from the published records"
    notes = "“Size” asks whether our gap is as large as the paper's, and “direction” whether it is on the "
    notes += (
        f"claim's side by enough to matter. A verdict with {FRAGILE} changes if one replicate is dropped. "
    )
    notes += "A verdict is about our reconstruction. "
    notes += "“Contradicted” does not mean that a paper's figures are wrong."
    head = "".join(f'<th scope="col">{name}</th>' for name in headings)
    return HTML(
        f'<div class="scores words"><p class="title">{escape(title)}</p>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        f'<p class="notes">{escape(notes)}</p>{place_for_commands("table", judged.attrs["afresh"])}</div>'
    )


def _badge(judged: pd.DataFrame, question: str) -> str:
    kind = judged[f"{question}_verdict"].iloc[0].replace(" ", "-")
    link = f'<a data-verdict="{verdict_name(judged)}">{marked(judged, question)}</a>'  # See site/evidence.py.
    return f'<span class="outcome {kind}"><small>{question}:</small> {link}</span>'
