"""A quick check that a user's method sees no more than its track allows. It catches slips, not cheats."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.errors import UserError
from fewshot_lib.methods.protocol import Learner, Track
from fewshot_lib.methods.scoring import blind_order

_FEW_QUERIES = 5  # A larger part would be too like the whole to move a score that depends on it.
_TOLERANCE = 0.01  # As a share of the scores' range. Rounding, even in 16 bits, stays below it.


@contextmanager
def holding_to_track(learner: Learner, track: Track, name: str, episode: Episode) -> Iterator[None]:
    """Around a test. It scores one `episode` in several ways, and refuses scores that should not move."""
    support = episode.support
    texts = tuple(episode.query.texts[i] for i in blind_order(episode.query.texts))
    if track != "joint":
        _check_track(learner, track, name, support, texts)
    with refusing_memory(lambda: _scores(learner, support, texts), name):
        yield


@contextmanager
def refusing_memory(score_an_episode: Callable[[], np.ndarray], name: str) -> Iterator[None]:
    """Refuse a method that scores an episode otherwise once it has met the others, inside this block."""
    before = score_an_episode()
    yield
    after = score_an_episode()
    if _moved(before, after) and _repeats(after, score_an_episode):
        raise UserError(
            f"the scores of {name} depend on earlier episodes; learn each task from its own support set alone"
        )


def _check_track(learner: Learner, track: Track, name: str, support: Examples, texts: Sequence[str]) -> None:
    """Score a few of the queries without the others, and all of them under other names."""
    usual = _scores(learner, support, texts)

    def repeats() -> bool:
        return _repeats(usual, lambda: _scores(learner, support, texts))

    if _moved(usual[:_FEW_QUERIES], _scores(learner, support, texts[:_FEW_QUERIES])) and repeats():
        raise UserError(
            f"{name} is in the track `{track}`, but a query's scores depend on the other queries; "
            f"score each alone, or {_how_to_declare('joint')}"
        )
    if track == "names":
        return
    advice = f"{name} is in the track `examples`, but reads the labels' names; {_how_to_declare('names')}"
    try:
        nameless = _scores(learner, without_names(support), texts)
    except LookupError:  # It looks the names up.
        raise UserError(advice) from None
    if _moved(usual, nameless) and repeats():
        raise UserError(advice)


def without_names(support: Examples) -> Examples:
    """The same examples, under names that mean nothing. They sort as before, so that ties break as before."""
    in_order = sorted(support.labels)
    return replace(support, labels=tuple(f"label{in_order.index(label):04}" for label in support.labels))


def _scores(learner: Learner, support: Examples, texts: Sequence[str]) -> np.ndarray:
    [scores] = learner.score_tasks([(support, texts)])
    return scores


def _repeats(scores: np.ndarray, score_again: Callable[[], np.ndarray]) -> bool:
    """A method that draws random numbers moves anyway, and cannot be judged."""
    return all(np.allclose(scores, score_again(), atol=1e-6) for _ in range(3))


def _moved(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two queries or more have other scores. One alone may be a tie that rounding broke."""
    change = np.abs(after - before).max(axis=1)
    return bool((change > _TOLERANCE * np.ptp(before) + 1e-6).sum() > 1)


def _how_to_declare(track: Track) -> str:
    return f'write `track = "{track}"` in its class, or `@from_function(track="{track}")`'
