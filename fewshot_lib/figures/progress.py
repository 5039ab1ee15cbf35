"""Curves of the small trainings that the chapters run from scratch."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from IPython.display import HTML

from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.figures.style import BLUE, GREY, show


def plot_progress(accuracies: Mapping[int, Sequence[float]], levels: Mapping[str, float]) -> HTML:
    """Accuracy against training steps, from each episode's at each step. `levels` are lines to beat."""
    figure, ax = plt.subplots(figsize=(7.5, 3))
    scores = [estimate(values) for values in accuracies.values()]
    means, widths = [score.mean for score in scores], [score.ci95 for score in scores]
    ax.errorbar(list(accuracies), means, widths, marker="o", color=BLUE, label="ours, with its 95% interval")
    for (name, level), style in zip(levels.items(), (":", "--", "-."), strict=False):
        ax.axhline(level, color=GREY, linestyle=style, label=name)
    ax.set(xlabel="training steps", ylabel="accuracy (%)", title="Meta-validation", ylim=(0, 100))
    figure.legend(loc="outside lower center", ncols=3)
    return show(figure, f"Accuracy on new topics is {scores[0]} before training, and {scores[-1]} after it.")


def plot_approach(distances: Sequence[float]) -> HTML:
    """How far gradient descent is from a closed-form answer, after each step."""
    figure, ax = plt.subplots(figsize=(7.5, 2.4))
    ax.semilogy(range(1, len(distances) + 1), distances, color=BLUE)
    ax.set(xlabel="gradient steps", ylabel="distance", title="How far from the closed form?")
    ax.grid()
    return show(figure, f"The distance falls from {distances[0]:.2g} to {distances[-1]:.2g}.")
