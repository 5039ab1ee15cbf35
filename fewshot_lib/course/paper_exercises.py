"""The numbers of each lab's exercise on paper. Its words are in the lab.

`_work_…` gives the numbers of an exercise and of its worked answer, named as the lab's placeholders are.
`_draw_…` draws an exercise, or gives None if that draw is unfair or misses the exercise's point.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

type Point = tuple[int, ...]
type Numbers = dict[str, Any]


@dataclass(frozen=True)
class PaperExercise:
    published: Numbers  # Those of the site.
    draw: Callable[[np.random.Generator], Numbers | None]
    first_answer: str  # The name of the first number that a student is asked for.

    def redraw(self, rng: np.random.Generator) -> Numbers:
        """A fair exercise that the published answers do not fit."""
        while True:
            drawn = self.draw(rng)
            if drawn and abs(drawn[self.first_answer] - self.published[self.first_answer]) >= 0.05:
                return drawn


def _point(values: Any) -> Point:
    return tuple(int(value) for value in values)


def _as_written(value: Any) -> float:
    """A number as a person writes it: 1 for 1.0, and 0.6 for 0.6000000000000001."""
    rounded = round(float(value), 4)
    return int(rounded) if rounded.is_integer() else rounded


def _work_f1(true: list[list[int]], predicted: list[list[int]]) -> Numbers:
    hits = (np.array(true) * predicted).sum(axis=0)
    above, below = 2 * hits, np.sum(true, axis=0) + np.sum(predicted, axis=0)  # Of each label's fraction.
    return {
        "true": true,
        "predicted": predicted,
        "tp": hits.sum(),
        "fp": np.sum(predicted) - hits.sum(),
        "fn": np.sum(true) - hits.sum(),
        "above": above,
        "below": below,
        "all_above": above.sum(),
        "all_below": below.sum(),
        "micro": above.sum() / below.sum(),
    }


def _draw_f1(rng: np.random.Generator) -> Numbers | None:
    true, predicted = rng.integers(2, size=(2, 5, 2))
    if not (true * predicted).any(axis=0).all():
        return None
    worked = _work_f1(true.tolist(), predicted.tolist())
    macro = np.mean(worked["above"] / worked["below"])
    return worked if abs(worked["micro"] - macro) > 0.02 else None


def _work_prototypes(tin: list[Point], tea: list[Point], query: Point) -> Numbers:
    centres = [_point(np.mean(points, axis=0)) for points in (tin, tea)]
    return {
        "tin": tin,
        "tea": tea,
        "query": query,
        "centres": centres,
        "squares": [round(math.dist(centre, query) ** 2) for centre in centres],
        "distance_to_tin": math.dist(centres[0], query),
    }


def _draw_prototypes(rng: np.random.Generator) -> Numbers | None:
    tin_centre, tea_centre, query = rng.integers(2, 9, size=(3, 2))
    a, b = rng.choice([-2, -1, 1, 2], size=(2, 2))
    to_tin, to_tea = math.dist(tin_centre, query), math.dist(tea_centre, query)
    if min(to_tin, to_tea) < 2 or not 0.5 < abs(to_tin - to_tea) < 3:
        return None
    tin = [_point(tin_centre + offset) for offset in (a, -a)]
    tea = [_point(tea_centre + offset) for offset in (b, a - b, -a)]
    return _work_prototypes(tin, tea, _point(query))


def _work_meta_gradient(support: int, query: int, rate: float) -> Numbers:
    """The two losses are least at `support` and at `query`."""
    fast, slope = _as_written(2 * rate * support), _as_written(1 - 2 * rate)
    return {"support": support, "query": query, "rate": rate, "fast": fast, "slope": slope}


def _draw_meta_gradient(rng: np.random.Generator) -> Numbers | None:
    support, query = rng.integers(2, 13, size=2).tolist()
    rate = float(rng.choice([0.1, 0.2, 0.3, 0.4]))
    if support == query or abs(2 * rate * support - query) <= 0.5:
        return None
    return _work_meta_gradient(support, query, rate)


def _work_attention(states: list[Point], attention: Point) -> Numbers:
    weights = np.array(states) @ attention
    c = weights @ states / 2
    return {
        "states": states,
        "attention": attention,
        "weights": weights,
        "c": [_as_written(each) for each in c],
        "c_doubled": [_as_written(each) for each in 4 * c],
        "first_of_c": c[0],
    }


def _draw_attention(rng: np.random.Generator) -> Numbers | None:
    states, attention = rng.integers(5, size=(2, 2)), rng.integers(1, 4, size=2) * [1, -1]
    if (states @ attention).prod() >= 0:  # One weight should be negative, which no softmax gives.
        return None
    return _work_attention([_point(state) for state in states], _point(attention))


def _work_paired(a: list[int], b: list[int]) -> Numbers:
    gaps = np.subtract(a, b)
    return {"a": a, "b": b, "gaps": gaps, "gap": _as_written(gaps.mean()), "s": _as_written(gaps.std(ddof=1))}


def _draw_paired(rng: np.random.Generator) -> Numbers | None:
    b = rng.permutation([35, 50, 65, 80]) + rng.integers(-4, 5, size=4)
    spread, usual = rng.integers(1, 4), rng.integers(2, 10)
    gaps = usual + 2 * spread * rng.permutation([0, 0, 0, 1]) * rng.choice([-1, 1])  # So s is a whole number.
    if gaps.mean() < 1.7 * spread:  # The lab goes on to say that the gap's interval excludes zero.
        return None
    return _work_paired((b + gaps).tolist(), b.tolist())


def _work_calibration(confidence: list[float], right: list[int]) -> Numbers:
    bins = np.less(confidence, 0.5), np.greater(confidence, 0.5)
    return {
        "confidence": confidence,
        "right": right,
        "yes_or_no": ["yes" if each else "no" for each in right],
        "means": [_as_written(np.mean(confidence, where=inside)) for inside in bins],
        "hits": [np.sum(right, where=inside) for inside in bins],
        "lower_gap": abs(np.mean(confidence, where=bins[0]) - np.mean(right, where=bins[0])),
    }


def _draw_calibration(rng: np.random.Generator) -> Numbers | None:
    """Two answers fall in the lower bin, and three in the upper."""
    confidence = rng.permutation([*rng.integers(2, 5, size=2), *rng.integers(6, 10, size=3)]) / 10
    right = rng.integers(2, size=5)
    bins = confidence < 0.5, confidence > 0.5
    lower, upper = (abs(np.mean(confidence - right, where=inside)) for inside in bins)
    if abs(lower - upper) <= 0.1:  # The bins' weights would hardly matter.
        return None
    return _work_calibration(confidence.tolist(), right.tolist())


def _work_likelihood(card: float, ends: float, lost: float, then_ends: float) -> Numbers:
    """The probabilities of "card", of the end after it, of "lost" after it, and of the end after both."""
    return {
        "card": card,
        "ends": ends,
        "lost": lost,
        "then_ends": then_ends,
        "others": [_as_written(1 - taken) for taken in (card, ends + lost, then_ends)],
        "short": card * ends,
    }


def _draw_likelihood(rng: np.random.Generator) -> Numbers | None:
    card, ends, lost, then_ends = rng.integers([3, 1, 4, 5], [10, 5, 9, 10]).tolist()  # In tenths.
    if ends + lost > 9 or lost * then_ends < 12 * ends:  # The longer label should win, and clearly.
        return None
    return _work_likelihood(card / 10, ends / 10, lost / 10, then_ends / 10)


PAPER_EXERCISES = {
    "lab1-episodes": PaperExercise(
        _work_f1([[1, 0], [1, 0], [1, 1], [1, 0], [0, 1]], [[1, 0], [1, 1], [1, 0], [1, 1], [1, 1]]),
        _draw_f1,
        "micro",
    ),
    "lab2-prototypes": PaperExercise(
        _work_prototypes([(0, 1), (2, 1)], [(3, 6), (4, 9), (5, 9)], (4, 5)),
        _draw_prototypes,
        "distance_to_tin",
    ),
    "lab3-maml": PaperExercise(_work_meta_gradient(5, 4, 0.1), _draw_meta_gradient, "fast"),
    "lab4-ataml": PaperExercise(_work_attention([(2, 0), (1, 3)], (1, -1)), _draw_attention, "first_of_c"),
    "lab5-claims": PaperExercise(_work_paired([41, 85, 55, 75], [40, 80, 50, 70]), _draw_paired, "gap"),
    "lab6-classifier": PaperExercise(
        _work_calibration([0.9, 0.3, 0.7, 0.4, 0.8], [1, 1, 0, 0, 0]), _draw_calibration, "lower_gap"
    ),
    "lab7-prompts": PaperExercise(_work_likelihood(0.8, 0.3, 0.6, 0.9), _draw_likelihood, "short"),
}
