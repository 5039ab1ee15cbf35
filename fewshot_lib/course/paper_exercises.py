"""Each lab has one exercise to do on paper. These functions write it again with other numbers.

For each lab, `_write_…` turns numbers into the pieces of the notebook that hold them, and `_draw_…` draws
numbers that keep the exercise fair and its point intact.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

type Point = tuple[int, ...]


@dataclass(frozen=True)
class Pieces:
    """Three passages of a notebook, to the letter, and the first of the answers that it asks for."""

    statement: str
    solution: str
    check: str
    first_answer: float


@dataclass(frozen=True)
class PaperExercise:
    write: Callable[..., Pieces]
    published: tuple[Any, ...]  # The numbers in `book/labs/`.
    draw: Callable[[np.random.Generator], tuple[Any, ...] | None]  # None asks for another draw.

    def swaps(self, rng: np.random.Generator) -> dict[str, str]:
        """A new passage for each published one. The published answers do not fit the new exercise."""
        old = new = self.write(*self.published)
        while abs(new.first_answer - old.first_answer) < 0.05:
            if numbers := self.draw(rng):
                new = self.write(*numbers)
        return {old.statement: new.statement, old.solution: new.solution, old.check: new.check}


def _point(values: Any) -> Point:
    return tuple(int(value) for value in values)


def _f1_fractions(true: list[list[int]], predicted: list[list[int]]) -> tuple[list[int], list[int]]:
    """For each label, the numerator and the denominator of its F1."""
    above = 2 * (np.array(true) * predicted).sum(axis=0)
    below = np.sum(true, axis=0) + np.sum(predicted, axis=0)
    return above.tolist(), below.tolist()


def _write_f1(true: list[list[int]], predicted: list[list[int]]) -> Pieces:
    above, below = _f1_fractions(true, predicted)
    hits = sum(above) // 2
    counts = f"TP = {hits}, FP = {np.sum(predicted) - hits} and FN = {np.sum(true) - hits}"
    rows = [[query + 1, *true[query], *predicted[query]] for query in range(len(true))]
    return Pieces(
        "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows),
        f"hand_micro = {sum(above)} / {sum(below)}  # {counts}.\n"
        f"hand_macro = ({above[0]} / {below[0]} + {above[1]} / {below[1]}) / 2",
        f"toy_true = np.array({true})\ntoy_predicted = np.array({predicted})",
        sum(above) / sum(below),
    )


def _draw_f1(rng: np.random.Generator) -> tuple[Any, ...] | None:
    true, predicted = rng.integers(2, size=(2, 5, 2)).tolist()
    above, below = _f1_fractions(true, predicted)
    if 0 in above:
        return None
    micro, macro = sum(above) / sum(below), np.mean(np.divide(above, below))
    return (true, predicted) if abs(micro - macro) > 0.02 else None


def _write_prototypes(tin: list[Point], tea: list[Point], query: Point) -> Pieces:
    lines = []
    for name, points in (("tin", tin), ("tea", tea)):
        centre = _point(np.mean(points, axis=0))
        square = round(math.dist(centre, query) ** 2)
        lines.append(f"distance_to_{name} = np.sqrt({square})  # The prototype is {centre}.")
    return Pieces(
        f"`tin` has the points ${tin[0]}$ and ${tin[1]}$. `tea` has ${tea[0]}$, ${tea[1]}$ and ${tea[2]}$. "
        f"The query is ${query}$.",
        "\n".join(lines),
        f"toy_tin, toy_tea, toy_query = {tin}, {tea}, {query}",
        math.dist(np.mean(tin, axis=0), query),
    )


def _draw_prototypes(rng: np.random.Generator) -> tuple[Any, ...] | None:
    tin_centre, tea_centre, query = rng.integers(2, 9, size=(3, 2))
    a, b = rng.choice([-2, -1, 1, 2], size=(2, 2))
    to_tin, to_tea = math.dist(tin_centre, query), math.dist(tea_centre, query)
    if min(to_tin, to_tea) < 2 or not 0.5 < abs(to_tin - to_tea) < 3:
        return None
    tin = [_point(tin_centre + offset) for offset in (a, -a)]
    tea = [_point(tea_centre + offset) for offset in (b, a - b, -a)]
    return tin, tea, _point(query)


def _write_meta_gradient(support: int, query: int, rate: float) -> Pieces:
    """The two losses are least at `support` and at `query`."""
    fast, slope = f"{2 * rate * support:g}", f"{1 - 2 * rate:g}"
    return Pieces(
        rf"(\theta - {support})^2$, $\mathcal{{L}}_\text{{query}}(\theta) = (\theta - {query})^2$ and"
        f"\n$\\beta = {rate}$.",
        f"hand_fast = {fast}  # The fast weight is {slope} θ + {fast}.\n"
        f"hand_first_order = 2 * ({fast} - {query})\n"
        f"hand_meta_gradient = hand_first_order * {slope}",
        f"return theta - {rate} * 2 * (theta - {support})\n\n\n"
        f"def toy_query_loss(theta):\n    return (theta - {query}) ** 2",
        float(fast),
    )


def _draw_meta_gradient(rng: np.random.Generator) -> tuple[Any, ...] | None:
    support, query = rng.integers(2, 13, size=2).tolist()
    rate = float(rng.choice([0.1, 0.2, 0.3, 0.4]))
    return (support, query, rate) if support != query and abs(2 * rate * support - query) > 0.5 else None


def _write_attention(states: list[Point], attention: Point) -> Pieces:
    weights = np.array(states) @ attention
    x, y = weights @ states / 2
    return Pieces(
        rf"the two states ${states[0]}$ and ${states[1]}$, and $\theta_{{\text{{ATT}}}} = {attention}$.",
        f"hand_c = [{x:g}, {y:g}]  # The weights are {weights[0]} and {weights[1]}.\n"
        f"hand_c_doubled = [{4 * x:g}, {4 * y:g}]",
        f"toy_states, toy_attention = np.array({states}), {attention}",
        x,
    )


def _draw_attention(rng: np.random.Generator) -> tuple[Any, ...] | None:
    states, attention = rng.integers(5, size=(2, 2)), rng.integers(1, 4, size=2) * [1, -1]
    weights = states @ attention
    if weights.prod() >= 0:  # One weight should be negative, which no softmax gives.
        return None
    return [_point(state) for state in states], _point(attention)


def _write_paired(method_a: list[int], method_b: list[int]) -> Pieces:
    gaps = np.subtract(method_a, method_b)
    spread = f"{gaps.std(ddof=1):g}"
    return Pieces(
        "| method A | {} | {} | {} | {} |\n| method B | {} | {} | {} | {} |".format(*method_a, *method_b),
        "hand_gap = {:g}  # The differences are {}, {}, {} and {}.\n".format(gaps.mean(), *gaps)
        + f"hand_half_width = 3.18 * {spread} / 2  # s = {spread}, and n = 4.",
        f"method_a, method_b = np.array({method_a}), np.array({method_b})",
        gaps.mean(),
    )


def _draw_paired(rng: np.random.Generator) -> tuple[Any, ...] | None:
    method_b = rng.permutation([35, 50, 65, 80]) + rng.integers(-4, 5, size=4)
    spread, usual = rng.integers(1, 4), rng.integers(2, 10)
    gaps = usual + 2 * spread * rng.permutation([0, 0, 0, 1]) * rng.choice([-1, 1])  # So s is a whole number.
    if gaps.mean() < 1.7 * spread:  # The lab goes on to say that the gap's interval excludes zero.
        return None
    return (method_b + gaps).tolist(), method_b.tolist()


def _write_calibration(confidence: list[float], right: list[int]) -> Pieces:
    lines, gaps, sizes = [], [], []
    for name, inside in (("lower", np.less(confidence, 0.5)), ("upper", np.greater(confidence, 0.5))):
        mean, hits, size = np.mean(confidence, where=inside), np.sum(right, where=inside), inside.sum()
        lines.append(f"hand_{name}_gap = abs({mean:.4g} - {hits} / {size})")
        gaps.append(abs(mean - hits / size))
        sizes.append(size)
    lines.append(f"hand_error = {sizes[0]} / 5 * hand_lower_gap + {sizes[1]} / 5 * hand_upper_gap")
    return Pieces(
        f"| confidence | {' | '.join(map(str, confidence))} |\n"
        f"| right? | {' | '.join('yes' if each else 'no' for each in right)} |",
        "\n".join(lines),
        f"toy_confidence, toy_right = np.array({confidence}), np.array({right})",
        gaps[0],
    )


def _draw_calibration(rng: np.random.Generator) -> tuple[Any, ...] | None:
    confidence = rng.permutation([*rng.integers(2, 5, size=2), *rng.integers(6, 10, size=3)]) / 10
    right = rng.integers(2, size=5)
    lower, upper = (
        abs(np.mean(confidence - right, where=side)) for side in (confidence < 0.5, confidence > 0.5)
    )
    return (confidence.tolist(), right.tolist()) if abs(lower - upper) > 0.1 else None  # So weights matter.


PAPER_EXERCISES = {
    "lab1-episodes": PaperExercise(
        _write_f1,
        ([[1, 0], [1, 0], [1, 1], [1, 0], [0, 1]], [[1, 0], [1, 1], [1, 0], [1, 1], [1, 1]]),
        _draw_f1,
    ),
    "lab2-prototypes": PaperExercise(
        _write_prototypes, ([(0, 1), (2, 1)], [(3, 6), (4, 9), (5, 9)], (4, 5)), _draw_prototypes
    ),
    "lab3-maml": PaperExercise(_write_meta_gradient, (5, 4, 0.1), _draw_meta_gradient),
    "lab4-ataml": PaperExercise(_write_attention, ([(2, 0), (1, 3)], (1, -1)), _draw_attention),
    "lab5-claims": PaperExercise(_write_paired, ([41, 85, 55, 75], [40, 80, 50, 70]), _draw_paired),
    "lab6-classifier": PaperExercise(
        _write_calibration, ([0.9, 0.3, 0.7, 0.4, 0.8], [1, 1, 0, 0, 0]), _draw_calibration
    ),
}
