"""Pictures of statistical ideas, for the slides. Their data are simulated, and none is a result."""

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.calibration import calibration_curve

from fewshot_lib.figures.lectures.plots import WIDE
from fewshot_lib.figures.style import BLUE, GREEN, GREY, INK, PINK, RED, show


def winner() -> HTML:
    """The measured score of one trial and of the best of five, when all are truly worth 60."""
    trials = np.random.default_rng(0).normal(60, 1.5, (20_000, 5))
    figure, ax = plt.subplots(figsize=(7.0, 2.1))
    for name, scores, colour in (
        ("any one trial", trials[:, 0], GREY),
        ("best of 5", trials.max(axis=1), RED),
    ):
        ax.hist(scores, 52, range=(54, 67), color=colour, alpha=0.6, label=f"{name}: {scores.mean():.1f}")
    ax.axvline(60, color=INK, linewidth=1)
    ax.set(xlabel="measured score", yticks=[])
    ax.spines["left"].set_visible(False)
    ax.legend(title="mean", loc="upper left")
    return show(figure, "The best of five equal trials measures nearly two points above its true score.")


def verdicts() -> HTML:
    """Four intervals of a gap, against a margin of 3 points."""
    gaps = {
        "better": (6, 2, BLUE),
        "worse": (-6, 2.5, RED),
        "alike": (0.5, 1.5, GREEN),
        "undecided": (1, 7, PINK),
    }
    figure, ax = plt.subplots(figsize=(7.0, 2.3))
    ax.axvspan(-3, 3, color=GREY, alpha=0.15, linewidth=0)
    ax.axvline(0, color=INK, linewidth=0.8)
    for row, (mean, ci95, colour) in enumerate(gaps.values()):
        ax.errorbar(mean, row, xerr=ci95, color=colour, marker="o", linewidth=2.5)
    ax.set_yticks(range(len(gaps)), list(gaps), size=12)
    ax.set(
        xlabel="A minus B, in points (shaded: too small to matter)", ylim=(3.6, -0.6), xticks=range(-9, 10, 3)
    )
    return show(figure, "Intervals that lie above zero, below zero, within the margin, and across all three.")


def _timid_classifier(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Logits [3000, 10] that are half as large as the honest ones, and the true labels."""
    rng = np.random.default_rng(seed)
    honest = rng.normal(0, 5, (3000, 10))
    return honest / 2, rng.multinomial(1, softmax(honest, axis=1)).argmax(axis=1)


def fitted_temperature() -> float:
    """The temperature with the least loss on other texts than those that are drawn."""
    logits, labels = _timid_classifier(seed=1)

    def loss(temperature: float) -> float:
        return -log_softmax(logits / temperature, axis=1)[np.arange(len(labels)), labels].mean()

    return minimize_scalar(loss, bounds=(0.1, 10)).x


def reliability() -> HTML:
    """How often an answer is right against its score, before and after a temperature is fitted."""
    logits, labels = _timid_classifier(seed=0)
    figure, axes = plt.subplots(1, 2, figsize=WIDE, sharey=True)
    temperatures = {"as it comes": 1, "with a fitted temperature": fitted_temperature()}
    for ax, (title, temperature) in zip(axes, temperatures.items(), strict=True):
        scores = softmax(logits / temperature, axis=1)
        right = scores.argmax(axis=1) == labels
        shares, means = calibration_curve(right, scores.max(axis=1), n_bins=8, strategy="quantile")
        ax.plot([0, 1], [0, 1], "--", color=GREY, label="calibrated")
        ax.plot(means, shares, "o-", color=BLUE, clip_on=False, label="the classifier")
        ax.set(title=title, xlabel="the score of its answer", xlim=(0.3, 1), ylim=(0.3, 1))
    axes[0].set(ylabel="share that are right")
    axes[0].legend(loc="lower right")
    return show(
        figure, "The answers are right more often than their scores say, until a temperature is fitted."
    )


def routing() -> HTML:
    """The precision of the answers that are kept, as ever less sure ones are let in."""
    logits, labels = _timid_classifier(seed=0)
    scores = softmax(logits / fitted_temperature(), axis=1)
    right = (scores.argmax(axis=1) == labels)[np.argsort(-scores.max(axis=1))]
    kept = np.arange(1, len(right) + 1)
    coverage, precision = 100 * kept / len(right), 100 * right.cumsum() / kept
    most = coverage[precision >= 95].max()
    figure, ax = plt.subplots(figsize=WIDE)
    ax.plot(coverage, precision, color=BLUE, linewidth=2)
    ax.axhline(95, color=GREY, linestyle="--")
    ax.axvspan(0, most, color=BLUE, alpha=0.1, linewidth=0)
    ax.text(most / 2, 79, f"the machine: {most:.0f}%", ha="center", size=12)
    ax.text((most + 100) / 2, 79, f"a person: {100 - most:.0f}%", ha="center", size=12)
    ax.set(xlabel="coverage: texts answered, the surest first (%)", ylabel="precision (%)")
    ax.set(xlim=(0, 100), ylim=(75, 101))
    return show(figure, f"Precision falls as more texts are answered. At 95%, {most:.0f}% can be answered.")
