"""The final project's table: every submission on the same episodes, beside the starter."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewshot_lib.course.contestant import RunInput
from fewshot_lib.course.submissions import Failed, run_submission
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import estimate, paired
from fewshot_lib.methods.scoring import blind_order, measure, metric_names
from fewshot_lib.storage import site_source

STARTER = "(the starter)"
_NOTE_LENGTH = 200


@dataclass(frozen=True, eq=False)
class Run:
    """One corpus, number of shots and seed."""

    corpus: str
    given: RunInput
    targets: list[np.ndarray]  # [queries, N] for each episode. They stay in this process.


@dataclass(frozen=True, eq=False)
class Result:
    student: str
    scores: np.ndarray | None  # [runs, episodes], in percent. None if the submission failed.
    seconds: float = 0
    note: str = ""


def prepare(spec: Spec) -> Run:
    """The episodes that `fewshot run` would draw for a spec."""
    corpus = spec.load_corpus()
    tasks, targets = [], []
    for episode in sample_episodes(corpus.test, spec.n_way, spec.k_shot, spec.episodes, spec.seed):
        # As drawn, a query's place gives its label away. So that order never reaches a submission's process.
        order = blind_order(episode.query.texts)
        tasks.append((episode.support, [episode.query.texts[i] for i in order]))
        targets.append(episode.query.targets[order])
    background = corpus.background()
    given = RunInput(corpus.train, corpus.validation, background, spec.n_way, spec.k_shot, spec.seed, tasks)
    return Run(spec.corpus, given, targets)


def score(student: str, path: Path, runs: Sequence[Run], time_limit: float) -> Result:
    """A submission's accuracy in each episode, or its micro-F1 where a text has several labels."""
    try:
        answers = [run_submission(path, run.given, time_limit) for run in runs]
    except Failed as failure:
        return Result(student, None, note=str(failure)[:_NOTE_LENGTH])
    scores = [_measure(run, own.scores) for run, own in zip(runs, answers, strict=True)]
    return Result(student, np.array(scores), max(own.seconds for own in answers))


def _measure(run: Run, scores: np.ndarray) -> list[float]:
    multi_label = run.given.train.multi_label
    by_episode = np.split(scores, np.cumsum([len(targets) for targets in run.targets[:-1]]))
    return [
        measure(own, targets, multi_label)[metric_names(multi_label)[0]]
        for own, targets in zip(by_episode, run.targets, strict=True)
    ]


def rank(
    submissions: Mapping[str, Path], runs: Sequence[Run], time_limit: float, note: Callable[[str], None]
) -> tuple[list[str], list[list[str]]]:
    """Run the starter and then each submission. Return the table's header, and its rows, best first."""
    starter = score(STARTER, site_source() / "book" / "course" / "starter", runs, max(time_limit, 600))
    if starter.scores is None:
        raise UserError(f"the starter fails on these corpora, so nobody was ranked: {starter.note}")
    results = []
    for number, (student, path) in enumerate(submissions.items(), start=1):
        result = score(student, path, runs, time_limit)
        outcome = result.note if result.scores is None else f"{result.scores.mean():.2f}"
        note(_printable(f"{number} of {len(submissions)}, {student}: {outcome}"))
        results.append(result)
    return _table(starter, results, [run.corpus for run in runs])


def _table(
    starter: Result, results: list[Result], corpus_of_run: list[str]
) -> tuple[list[str], list[list[str]]]:
    def mean_of(result: Result) -> float:
        """As it is printed, so that two who show the same score have the same rank."""
        return -1 if result.scores is None else round(float(result.scores.mean()), 2)

    assert starter.scores is not None
    corpora = list(dict.fromkeys(corpus_of_run))
    header = ["rank", "student", "mean", "ci95", "gap", "gap_ci95", *corpora, "seconds", "note"]
    rows = []
    for result in sorted([*results, starter], key=mean_of, reverse=True):
        place, figures = "", [""] * (len(header) - 3)
        if result.scores is not None:
            if result is not starter:
                place = str(1 + sum(mean_of(other) > mean_of(result) for other in results))
            # Averaging episode i over the runs gives independent values, and leaves out how corpora differ.
            values = result.scores.mean(axis=0).tolist()
            level, gap = estimate(values), paired(values, starter.scores.mean(axis=0).tolist())
            by_corpus = [result.scores[np.array(corpus_of_run) == corpus].mean() for corpus in corpora]
            numbers = [mean_of(result), level.ci95, gap.mean, gap.ci95, *by_corpus]
            figures = [*(f"{number:z.2f}" for number in numbers), f"{result.seconds:.1f}"]
        rows.append([place, _printable(result.student), *figures, _printable(result.note)])
    return header, rows


def _printable(text: str) -> str:
    """A line break or a terminal's control code in a name or a message becomes a space."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)
