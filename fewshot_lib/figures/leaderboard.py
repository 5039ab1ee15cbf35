"""The leaderboard as HTML for the book, or as Markdown, CSV or LaTeX for the command line."""

import csv
import io
from collections.abc import Sequence
from math import isnan
from statistics import mean

from fewshot_lib.data.standard import BENCHMARKS
from fewshot_lib.figures.grid import Entry, Grid
from fewshot_lib.figures.markup import escape_markdown, latex_table, markdown_rows
from fewshot_lib.methods.protocol import TRACKS
from fewshot_lib.studies.entries import EPISODES, N_WAY, SHOTS
from fewshot_lib.studies.leaderboard import ALL, CELLS, Board, Standing, boards

_CSV_COLUMNS = "track,method,corpus,k_shot,mean,sd,source,class_splits,episodes,task_seconds"
# A table's groups of columns, and the benchmarks that each is the mean of.
_GROUPS = {"mean": ALL} | {benchmark.title: (name,) for name, benchmark in BENCHMARKS.items()}


def _figure(value: float, digits: int = 1) -> str:
    """A half is rounded up. A float holds 56.65 as a little less, which would short-change its authors."""
    return "diverged" if isnan(value) else f"{value + 1e-9:.{digits}f}"


def _title(board: Board) -> str:
    splits = ", on the first class split alone" if board.first_split_only else ""
    return f"Track {board.track}{splits}: {N_WAY}-way accuracy at 1 and 5 shots"


def _notes(board: Board, brief: bool = False) -> str:
    """A `brief` table has no deviations and no bold."""
    sentences = [f"These methods see {TRACKS[board.track]}."]
    if board.first_split_only:
        sentences.append(f"In percent, over {EPISODES} episodes. Do not compare these with five-split means.")
    else:
        sd = "" if brief else ", with the standard deviation between the splits"
        sentences.append(f"In percent. Our figures are over five class splits of {EPISODES} episodes{sd}.")
    if not brief and board.leaders(ALL, SHOTS[0]):
        sentences.append(
            "Bold is the best row that was run here, and any that a paired test does not put below it."
        )
    exceptions = []
    for row in board.rows:
        if row.entry is None:
            sentences.append(f"We did not run {row.label}; its figures are from {row.source}.")
        elif changes := _changes(row):
            exceptions.append(f"{row.label} has {', '.join(changes)}")
    if exceptions:
        sentences.append(f"Exceptions: {'; '.join(exceptions)}.")
    return " ".join(sentences)


def _changes(row: Standing) -> list[str]:
    """How a row's runs depart from the usual ones, unless its label says so."""
    assert row.entry
    changes = [] if row.entry.variant else [f"{name}={value}" for name, value in row.entry.settings.items()]
    if row.entry.episodes != EPISODES:
        changes.append(f"{row.entry.episodes} episodes")
    return changes


def grid(board: Board) -> Grid:
    """Two columns for each benchmark, as in the field's papers."""
    rows: dict[str, list[Entry]] = {row.label: [] for row in board.rows}
    for benchmarks in _GROUPS.values():
        for k_shot in SHOTS:
            best = board.leaders(benchmarks, k_shot)
            for row in board.rows:
                sd = row.sd(benchmarks[0], k_shot) if len(benchmarks) == 1 else None
                beside = [] if sd is None or isnan(sd) else [f"±{sd:.1f}"]
                figure = _figure(row.mean(benchmarks, k_shot))
                rows[row.label].append(Entry(figure, beside, bold=row.label in best))
    columns = [(group, str(k_shot)) for group in _GROUPS for k_shot in SHOTS]
    elsewhere = [row.label for row in board.rows if row.entry is None]
    return Grid(_title(board), columns, rows, _notes(board), references=elsewhere)


def task_seconds(row: Standing) -> str:
    """The mean over the benchmarks, or nothing where it was not measured."""
    return f"{mean(row.task_seconds.values()):.3f}" if row.task_seconds else ""


def _board_as_markdown(board: Board) -> str:
    """Each cell has both shots and no deviation, so that the table fits a terminal."""
    lines = []
    for row in board.rows:
        cells = [" / ".join(_figure(row.mean(group, k)) for k in SHOTS) for group in _GROUPS.values()]
        lines.append([row.label, *cells, task_seconds(row)])
    table = markdown_rows(["", *_GROUPS, "seconds"], lines)
    notes = f"{_notes(board, brief=True)} The seconds are the processor time of one new 1-shot task."
    return f"**{_title(board)}**\n\n{table}\n\n{escape_markdown(notes)}\n"


def as_markdown(standings: Sequence[Standing]) -> str:
    return "\n".join(map(_board_as_markdown, boards(standings)))


def _with_deviation(entry: Entry) -> str:
    return " ".join([f"**{entry.ours}**" if entry.bold else entry.ours, *entry.beside])


def _board_as_latex(board: Board) -> str:
    """All rows at 1 shot, and then all at 5, so that the deviations fit a page."""
    table, lines = grid(board), []
    for place, k_shot in enumerate(SHOTS):
        for label, entries in table.rows.items():
            lines.append([label, str(k_shot), *map(_with_deviation, entries[place :: len(SHOTS)])])
    return latex_table(["", "shots", *_GROUPS], lines, caption=f"{table.title}. {table.notes}")


def as_latex(standings: Sequence[Standing]) -> str:
    return "\n".join(map(_board_as_latex, boards(standings)))


def as_csv(standings: Sequence[Standing]) -> str:
    """One cell a row. What is not known of a figure is left empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS.split(","))
    for row in sorted(standings, key=lambda row: list(TRACKS).index(row.track)):
        sizes = [len(row.entry.class_splits), row.entry.episodes] if row.entry else ["", ""]
        for benchmark, k_shot in CELLS:
            sd = row.sd(benchmark, k_shot)
            score = [
                _figure(row.mean([benchmark], k_shot), 2),
                "" if sd is None or isnan(sd) else f"{sd:.2f}",
            ]
            seconds = row.task_seconds.get(benchmark) if k_shot == 1 else None
            writer.writerow([row.track, row.name, benchmark, k_shot, *score, row.source, *sizes, seconds])
    return text.getvalue()


FORMATS = {"md": as_markdown, "csv": as_csv, "latex": as_latex}
