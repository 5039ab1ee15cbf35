"""A quick check that a user's method sees no more than its track allows. It catches slips, not cheats."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.errors import UserError
from fewshot_lib.methods.protocol import Learner, Track

_TOLERANCE = 0.01  # As a share of the scores' range. Rounding, even in 16 bits, stays below it.


def check_track(learner: Learner, track: Track, name: str, episode: Episode) -> None:
    """Score one episode again with half its queries, and with other names. Refuse scores that then move."""
    if track == "joint":
        return

    def scores(support: Examples, texts: Sequence[str]) -> np.ndarray:
        [found] = learner.score_tasks([(support, texts)])
        return found

    support, texts = episode.support, episode.query.texts
    usual = scores(support, texts)

    def repeats() -> bool:
        """A method that draws unseeded random numbers moves anyway, and cannot be judged."""
        return all(np.allclose(usual, scores(support, texts), atol=1e-6) for _ in range(3))

    half = len(texts) // 2  # Queries are listed label by label, so this also upsets the labels' balance.
    if _moved(usual[:half], scores(support, texts[:half])) and repeats():
        raise UserError(
            f"{name} is in the track `{track}`, but a query's scores depend on the other queries; "
            f"score each alone, or {_how_to_declare('joint')}"
        )
    if track == "names":
        return
    advice = f"{name} is in the track `examples`, but reads the labels' names; {_how_to_declare('names')}"
    try:
        nameless = scores(without_names(support), texts)
    except LookupError:  # It looks the names up.
        raise UserError(advice) from None
    if _moved(usual, nameless) and repeats():
        raise UserError(advice)


def without_names(support: Examples) -> Examples:
    """The same examples, under names that mean nothing. They sort as before, so that ties break as before."""
    in_order = sorted(support.labels)
    return replace(support, labels=tuple(f"label{in_order.index(label):04}" for label in support.labels))


def _moved(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two queries or more have other scores. One alone may be a tie that rounding broke."""
    change = np.abs(after - before).max(axis=1)
    return bool((change > _TOLERANCE * np.ptp(before) + 1e-6).sum() > 1)


def _how_to_declare(track: Track) -> str:
    return f'write `track = "{track}"` in its class, or `@from_function(track="{track}")`'
