"""How `fewshot compare` and `fewshot benchmark` lay out their tables, to fit a terminal or a page."""

import pandas as pd

from fewshot_lib.figures.tables import Grid, GridCell, written
from fewshot_lib.studies.answers import METRIC_LABELS


def compared_grid(compared: pd.DataFrame, form: str) -> Grid:
    """A row for each metric and method. Each K has its score and its gap side by side.

    Markdown has the names that a user types. LaTeX has those for a paper, and bold.
    """
    rows = compared.assign(
        metric=compared.metric.map(METRIC_LABELS), first=compared.method == compared.method[0]
    )
    names = ["method", "track", "metric"] if compared.metric.nunique() > 1 else ["method", "track"]
    notes = compared.attrs["notes"]
    if form == "latex":
        rows["method"] = rows.label
        if compared.track.nunique() == 1:
            names.remove("track")
        if compared.best.any():
            notes += " Bold is the best score, and any that a paired test does not put below it."
    columns = {}
    for k_shot, own in rows.set_index(names).groupby("k_shot"):
        bold = own.best & (form == "latex")
        scores = [GridCell(written(score), bold=best) for score, best in zip(own.score, bold, strict=True)]
        columns[f"{k_shot}-shot"] = pd.Series(scores, own.index)
        if compared.method.nunique() > 1:
            has_gap = own.gap.notna() & ~own["first"]
            columns[f"{k_shot}-shot gap"] = own.gap.map(written).where(has_gap, "").map(GridCell)
    return Grid(pd.DataFrame(columns), compared.attrs["title"], notes)


def board_grid(board: pd.DataFrame, form: str) -> Grid:
    """LaTeX has all rows at 1 shot, and then all at 5. Markdown has both in one cell, and no deviations."""
    grid = Grid.of(board)
    by_shots = {shots: grid.cells.xs(shots, axis=1, level="shots") for shots in board.shots.unique()}
    if form == "latex":
        return Grid(pd.concat(by_shots, names=["shots"]).swaplevel(), grid.title, grid.notes)
    one, five = (cells.map(lambda cell: cell.text) for cells in by_shots.values())
    seconds = board.groupby("label").task_seconds.first().dropna().map("{:.3f}".format)
    cells = (one + " / " + five).assign(seconds=seconds).fillna("").map(GridCell)
    notes = f"{board.attrs['brief']} The seconds are the processor time of one new 1-shot task."
    return Grid(cells, grid.title, notes)
