"""What the methods that adapt without gradient steps share: a ridge head, a decision rule and a search."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor

from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.protocol import Learner

_SHARPNESS = 20  # Of the scores; it changes no decision.


def ridge_weights(features: Tensor, targets: Tensor, penalty: Tensor | float) -> Tensor:
    """W = Xᵀ(XXᵀ + λI)⁻¹Y, [size, N]. In this form the system is only as large as the support set."""
    kernel = features @ features.T + penalty * torch.eye(len(features))
    return features.T @ torch.linalg.solve(kernel, targets)


def ridge(kernel: Tensor, support: Examples, penalty: Tensor | float) -> tuple[Tensor, Tensor]:
    """Kernel ridge regression on the support's similarities [n, n]: coefficients [n, N] and a bias [N].

    An example counts for less the commoner its labels are, so that every label pulls about equally. With
    several labels for each text there is no bias, which would favour labels that happen to be shared.
    """
    targets = torch.from_numpy(support.targets)  # [n, N]
    commonness = targets @ targets.sum(0) / targets.sum(1)  # [n], the mean size of an example's labels
    penalties = torch.diag(penalty * commonness)
    if support.multi_label:
        coefficients = torch.linalg.solve(kernel + penalties, targets - targets.mean(0))
        return coefficients, coefficients.new_zeros(targets.shape[1])
    # Adding 1 to the kernel gives every text one more feature that is always 1. Its weight is the bias.
    coefficients = torch.linalg.solve(kernel + 1 + penalties, targets)
    return coefficients, coefficients.sum(0)


def best_and_close(similarity: np.ndarray, margin: float, multi_label: bool) -> np.ndarray:
    """Scores [texts, N] that predict the best label, and with several labels any within `margin` of it."""
    if not multi_label:
        return softmax(_SHARPNESS * similarity, axis=1)
    lead = similarity - similarity.max(axis=1, keepdims=True)  # 0 for the best label, and less for others.
    return expit(_SHARPNESS * (lead + margin))


def margins_to_try(multi_label: bool) -> tuple[float, ...]:
    """With one label for each text the margin is never read, so there is nothing to choose."""
    return (0.001, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15) if multi_label else (0.001,)


def grid_search(
    grid: Mapping[str, Sequence[float]],
    make_learner: Callable[..., Learner],
    validate: Callable[[Learner], float],
) -> dict[str, float]:
    """The combination of values from the `grid` whose learner does best. Of equals, the first."""
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return max(candidates, key=lambda candidate: validate(make_learner(**candidate)))


def name_as_text(label: str) -> str:
    """A label's name as words: `card_arrival`, `card-arrival` and `cardArrival` all get a space."""
    return re.sub(r"[_\-/]+|(?<=[a-z])(?=[A-Z])", " ", label)


def with_label_names(support: Examples) -> Examples:
    """Each label's name, as one more example of it."""
    return replace(
        support,
        ids=support.ids + support.labels,
        texts=support.texts + tuple(map(name_as_text, support.labels)),
        targets=np.concatenate([support.targets, np.eye(len(support.labels), dtype=np.float32)]),
    )
