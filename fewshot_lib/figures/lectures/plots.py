"""Plots for the slides, each with one point to make. They read the published records of `full`."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML
from matplotlib.axes import Axes

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import Estimate, differences, estimate
from fewshot_lib.figures.attention import pick_story, shade
from fewshot_lib.figures.figures import plot_curves, plot_embeddings
from fewshot_lib.figures.style import BLUE, GREY, INK, colour, interval_key, mark_paper, paper_key, show
from fewshot_lib.figures.trials import plot_trials
from fewshot_lib.studies.claims import Comparison
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import measured, published
from fewshot_lib.studies.replicates import levels
from fewshot_lib.studies.tables import METRIC_LABELS
from fewshot_lib.studies.tuning import SEARCHES
from fewshot_lib.studies.verdicts import episode_differences

WIDE, HALF = (7.0, 2.6), (3.4, 2.9)  # Inches, for a figure across a slide and for one beside text.


def full_spec(
    method: str, corpus: str = "minireuters", n_way: int = 5, k_shot: int = 1, study: str = "scores"
) -> Spec:
    return make_spec(method, corpus, Options(profile="full", n_way=n_way, k_shot=k_shot), study=study)


def _records(methods: Sequence[str], corpus: str = "minireuters", study: str = "scores") -> list[Record]:
    return [published(full_spec(method, corpus, study=study)) for method in methods]


def _names(methods: Sequence[str]) -> list[str]:
    return [METHODS[method].label for method in methods]


def _rows(ax: Axes, methods: Sequence[str], found: Sequence[Estimate]) -> None:
    """A row for each method: its interval, with the mean written above it."""
    for row, (method, score) in enumerate(zip(methods, found, strict=True)):
        ax.errorbar(score.mean, row, xerr=score.ci95, color=colour(method), marker="o", linewidth=2)
        above: dict = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center"}
        ax.annotate(f"{score.mean:.1f}", (score.mean, row), **above)
    ax.set_yticks(range(len(methods)), _names(methods))
    ax.set(ylim=(len(methods) - 0.5, -0.9), xmargin=0.18)
    ax.grid(axis="y")


def scores(
    methods: Sequence[str], corpora: Sequence[str] = ("minireuters",), shots: Sequence[int] = (1,)
) -> HTML:
    """Five-way scores, with a panel for each corpus and number of shots."""
    panels = [(corpus, k_shot) for corpus in corpora for k_shot in shots]
    figure, axes = plt.subplots(1, len(panels), figsize=WIDE, sharex=True, sharey=True, squeeze=False)
    said = []
    for ax, (corpus, k_shot) in zip(axes[0], panels, strict=True):
        specs = [full_spec(method, corpus, k_shot=k_shot) for method in methods]
        found = [estimate(values) for values in measured(specs)]
        metric = METRIC_LABELS[next(iter(published(specs[0]).result))]
        _rows(ax, methods, found)
        ax.set(title=corpus, xlabel=f"{metric} (%), {k_shot}-shot")
        said.append(f"On {corpus} at {k_shot}-shot: {_listed(methods, found)}.")
    return show(figure, f"Dot plot of five-way scores. {' '.join(said)}")


def _listed(methods: Sequence[str], found: Sequence[Estimate]) -> str:
    return "; ".join(f"{name} {score}" for name, score in zip(_names(methods), found, strict=True))


def beside_paper(methods: Sequence[str]) -> HTML:
    """Our mean over the five replicates, and the figure that the ATAML paper prints."""
    figure, ax = plt.subplots(figsize=WIDE)
    found = [estimate(levels(method)) for method in methods]
    _rows(ax, methods, found)
    for row, method in enumerate(methods):
        mark_paper(ax, row, five_way_figure(method))
    ax.margins(x=0.05)
    ax.set(xlabel="micro-F1 (%) on minireuters, 5-way 1-shot")
    figure.legend(handles=[interval_key("ours"), paper_key()], loc="outside right upper")
    return show(figure, f"Dot plot of our scores beside the paper's. Ours: {_listed(methods, found)}.")


def episodes(methods: Sequence[str]) -> HTML:
    """How the score of a single episode varies."""
    figure, ax = plt.subplots(figsize=WIDE)
    for method, values in zip(methods, measured([full_spec(m) for m in methods]), strict=True):
        ax.hist(values, 40, range=(0, 100), color=colour(method), alpha=0.6, label=METHODS[method].label)
    ax.set(xlabel="micro-F1 (%) of one episode", ylabel="episodes", xlim=(10, 100))
    ax.legend()
    return show(figure, f"Histogram of the scores of single episodes, for {' and '.join(_names(methods))}.")


def pairing(first: str, second: str) -> HTML:
    """Two methods on the same episodes, and the interval of their gap with and without pairing."""
    sides = measured([full_spec(first), full_spec(second)])
    shared = min(map(len, sides))
    ours, theirs = (values[:shared] for values in sides)
    figure, (left, right) = plt.subplots(1, 2, figsize=WIDE, width_ratios=(1, 1.1))
    left.scatter(theirs, ours, s=6, color=BLUE, alpha=0.5, linewidth=0)
    left.axline((50, 50), slope=1, color=INK, linewidth=0.8)
    left.set(xlabel=METHODS[second].label, ylabel=METHODS[first].label, title="a dot for each episode")
    gap = estimate(differences(ours, theirs))
    unpaired = Estimate(gap.mean, float(np.hypot(estimate(ours).ci95, estimate(theirs).ci95)))
    for row, (each, ink) in enumerate([(unpaired, GREY), (gap, BLUE)]):
        right.errorbar(each.mean, row, xerr=each.ci95, color=ink, marker="o", linewidth=2)
        right.text(each.mean, row - 0.15, each.signed(), ha="center")
    right.axvline(0, color=INK, linewidth=0.8)
    right.set_yticks([0, 1], ["unpaired", "paired"])
    right.set(ylim=(1.5, -0.6), xlabel="points", title="the gap, with its 95% interval")
    return show(figure, f"The gap is {unpaired.signed()} without pairing, and {gap.signed()} with it.")


def replicates(methods: Sequence[str]) -> HTML:
    """Each method's mean score in each replicate."""
    figure, ax = plt.subplots(figsize=WIDE)
    for method, marker in zip(methods, "osD^vP", strict=False):
        means = levels(method)
        places = range(1, len(means) + 1)
        ax.plot(places, means, marker=marker, color=colour(method), label=METHODS[method].label)
        ax.set_xticks(places)
    ax.set(xlabel="replicate: another split of the topics, and another seed", ylabel="micro-F1 (%)")
    figure.legend(loc="outside right upper")
    return show(figure, f"The scores of {', '.join(_names(methods))} in each replicate.")


def luck(first: str, second: str) -> HTML:
    """The gap in each replicate, with its interval over episodes, and the interval over the replicates."""
    gaps = [estimate(each) for each in episode_differences(Comparison(first, second, None))]
    whole = estimate([gap.mean for gap in gaps])
    figure, ax = plt.subplots(figsize=WIDE)
    for row, gap in enumerate(gaps):
        ax.errorbar(gap.mean, row, xerr=gap.ci95, color=GREY, marker="o", linewidth=2)
    ax.errorbar(whole.mean, len(gaps), xerr=whole.ci95, color=BLUE, marker="D", linewidth=2)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_yticks(range(len(gaps) + 1), [*(f"replicate {n + 1}" for n in range(len(gaps))), "all of them"])
    ax.set(xlabel=f"{' minus '.join(_names([first, second]))}, in points", ylim=(len(gaps) + 0.5, -0.5))
    listed = ", ".join(gap.signed() for gap in gaps)
    return show(figure, f"The replicates' gaps are {listed}. Over all of them it is {whole.signed()}.")


def adaptation(method: str) -> HTML:
    """The mean score of true and of false labels after each inner step, from the study "attention"."""
    [record] = _records([method], study="attention")
    figure, axes = plt.subplots(1, 2, figsize=WIDE, sharey=True)
    for ax, role in zip(axes, ("support", "query"), strict=True):
        stories = [story for story in record.result["stories"] if story["role"] == role]
        steps = np.hstack([story["scores"] for story in stories])  # [steps + 1, stories × N]
        true = np.hstack([story["targets"] for story in stories]) == 1
        ax.plot(steps[:, true].mean(axis=1), color=colour(method), linewidth=2, label="true labels")
        ax.plot(steps[:, ~true].mean(axis=1), "--", color=GREY, linewidth=2, label="other labels")
        ax.set(title=f"{len(stories)} {role} stories", xlabel="inner step", ylim=(0, 1))
    axes[0].set(ylabel="mean score")
    axes[0].legend()
    return show(figure, "The scores of true and other labels start equal, and the inner steps part them.")


def story(method: str, weights: str, words: int = 64) -> HTML:
    """The start of the attention chapter's story, shaded by its "attention" or its "contribution"."""
    methods = ["maml-tcn-att", "ataml-tcn-att"]
    reading = pick_story(_records(methods, study="attention"))[methods.index(method)]
    caption = f"{METHODS[method].label}: {weights}, at the start of a support story on “{reading.label}”."
    return shade(reading.words[:words], getattr(reading, weights)[-1, :words], caption)


def curves(methods: Sequence[str], n_way: int = 5, k_shot: int = 1) -> HTML:
    return plot_curves([published(full_spec(method, n_way=n_way, k_shot=k_shot)) for method in methods])


def embeddings(methods: Sequence[str]) -> HTML:
    return plot_embeddings(_records(methods, "reuters-single", "embedding"))


def trials(methods: Sequence[str]) -> HTML:
    return plot_trials([search for search in SEARCHES if search.method in methods])
