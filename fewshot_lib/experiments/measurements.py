"""What can be measured on the test episodes. Results name documents by id, and hold none of their text."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np
import torch
from scipy.stats import entropy
from sklearn.decomposition import PCA

from fewshot_lib.data.corpus import SPLITS, Corpus
from fewshot_lib.data.episodes import Episode, Examples, sample_episodes
from fewshot_lib.data.words import tokenize
from fewshot_lib.errors import Diverged
from fewshot_lib.experiments.query_sets import query_sets
from fewshot_lib.methods.baselines.finetune import FineTuner
from fewshot_lib.methods.embedded import unit
from fewshot_lib.methods.meta import MetaLearner
from fewshot_lib.methods.network import AdaptedNetwork
from fewshot_lib.methods.protocol import Learner
from fewshot_lib.methods.protonet import PrototypeLearner
from fewshot_lib.methods.scoring import decide, evaluate, measure

type Result = dict[str, Any]


def _rounded(values: Any, digits: int = 4) -> list:
    if not np.isfinite(values).all():
        raise Diverged("a result is not a finite number")
    return np.round(np.asarray(values, dtype=float), digits).tolist()


def scores(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """Each metric in each episode."""
    measured = list(evaluate(learner, episodes))
    return {metric: _rounded([each[metric] for each in measured], 3) for metric in measured[0]}


def attention(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """Each label's first support story and first query: its words' weights, and pushes towards the label."""
    stories = []
    for number, episode in enumerate(episodes[:3]):
        predictor = learner.adapt(episode.support)
        labels = episode.support.labels
        for role, examples in (("support", episode.support), ("query", episode.query)):
            for label, i in enumerate(_first_of_each(examples.targets)):
                [trace] = predictor.trace([examples.texts[i]])
                largest = np.abs(trace.attention).max() or 1
                stories.append(
                    {
                        "episode": number,
                        "role": role,
                        "id": examples.ids[i],
                        "label": labels[label],
                        "labels": list(labels),
                        "targets": examples.targets[i].astype(int).tolist(),
                        "scores": _rounded(trace.scores),
                        "attention": _rounded(trace.attention / largest, 3),
                        "contribution": _rounded(trace.contribution[:, :, label], 3),
                    }
                )
    return {"stories": stories}


def _first_of_each(targets: np.ndarray) -> list[int]:
    """For each label in turn, its first document that an earlier label has not taken."""
    taken: list[int] = []
    for column in targets.T:
        taken.append(next(i for i in np.flatnonzero(column).tolist() if i not in taken))
    return taken


def focus(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """How attention spreads in each test story, after adapting to the first episode that has the story."""
    found: dict[str, dict[str, float]] = {}
    for episode in episodes:
        ids = episode.support.ids + episode.query.ids
        texts = episode.support.texts + episode.query.texts
        new_stories = {id_: text for id_, text in zip(ids, texts, strict=True) if id_ not in found}
        if new_stories:
            adapted = learner.adapt(episode.support)
            assert isinstance(adapted, AdaptedNetwork)
            traces = replace(adapted, history=adapted.history[-1:]).trace(list(new_stories.values()))
            for id_, trace in zip(new_stories, traces, strict=True):
                found[id_] = spread(trace.attention[-1])
    return {name: _rounded([each[name] for each in found.values()], 3) for name in ("top_word", "in_phrases")}


def spread(alpha: np.ndarray) -> dict[str, float]:
    """In percent: the top word's share of |α|, and how many of the top five have another as a neighbour."""
    sizes = np.abs(alpha)
    top = np.argsort(-sizes, kind="stable")[:5]
    beside = np.isin(top - 1, top) | np.isin(top + 1, top)
    return {"top_word": 100 * sizes.max() / sizes.sum(), "in_phrases": 100 * beside.mean()}


def rank(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """The `effective_rank` of the vectors c of meta-train and of meta-test, before any task is learned."""
    assert isinstance(learner, MetaLearner | FineTuner)
    method, network, result = learner.method, learner.network.eval(), {}
    for split in ("train", "test"):
        parts = batched(getattr(corpus, split).texts, 100)
        with torch.no_grad():
            c = torch.cat([network(method.tokens(network, texts))[1] for texts in parts])
        result[split] = _rounded([effective_rank(c.cpu().numpy())], 2)
    return result


def effective_rank(vectors: np.ndarray) -> float:
    """How many directions some vectors [D, H] really use, once each has length 1 and all are centred.

    It is the exponential of the entropy of the shares of their variance along their principal axes. So
    vectors that spread evenly over k axes have k.
    """
    shares = PCA(svd_solver="full").fit(unit(vectors.astype(float))).explained_variance_ratio_
    return float(np.exp(entropy(shares)))


def threshold(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """Micro-F1 at the threshold and with each query's best label added, and the queries left with none."""
    result: Result = {"micro_f1": [], "with_best": [], "empty": []}
    tasks = [(episode.support, episode.query.texts) for episode in episodes]
    for episode, found in zip(episodes, learner.score_tasks(tasks), strict=True):
        with_best = np.maximum(found, decide(found, multi_label=False))
        result["micro_f1"].append(measure(found, episode.query.targets, True)["micro_f1"])
        result["with_best"].append(measure(with_best, episode.query.targets, True)["micro_f1"])
        result["empty"].append(100 * np.mean(~decide(found, multi_label=True).any(axis=1)))
    return {name: _rounded(values, 3) for name, values in result.items()}


def class_order(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """The percentage of each episode's answers that change when its classes are listed in another order."""
    rng = np.random.default_rng(0)
    orders = [_another_order(len(episode.support.labels), rng) for episode in episodes]
    tasks = [(episode.support, episode.query.texts) for episode in episodes]
    reordered = [
        (_in_order(support, order), queries) for (support, queries), order in zip(tasks, orders, strict=True)
    ]
    changed = []
    results = zip(orders, learner.score_tasks(tasks), learner.score_tasks(reordered), strict=True)
    for order, before, after in results:
        answers_after = order[after.argmax(1)]  # As places in the first order.
        changed.append(100 * np.mean(answers_after != before.argmax(1)))
    return {"changed": _rounded(changed, 3)}


def _another_order(count: int, rng: np.random.Generator) -> np.ndarray:
    """A random permutation that moves something."""
    while True:
        order = rng.permutation(count)
        if (order != np.arange(count)).any():
            return order


def _in_order(support: Examples, order: np.ndarray) -> Examples:
    labels = tuple(support.labels[i] for i in order)
    return replace(support, targets=support.targets[:, order], labels=labels)


def embedding(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """The first episode in a prototypical network's space, on its two principal components."""
    assert isinstance(learner, PrototypeLearner)
    support, query = episodes[0].support, episodes[0].query
    with torch.no_grad():
        points = learner.embed(support.texts + query.texts).cpu().numpy()
    projection = PCA(2, svd_solver="full").fit(points)
    classes = np.concatenate([support.targets, query.targets]).argmax(1)
    return {
        "points": _rounded(projection.transform(points)),
        "label": [support.labels[i] for i in classes],
        "role": ["support"] * len(support.texts) + ["query"] * len(query.texts),
        "variance": float(projection.explained_variance_ratio_.sum()),
    }


def validation(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """The scores on as many episodes of meta-validation instead, for choosing between designs."""
    # Early stopping uses the run's own seed, so these are other episodes.
    return scores(learner, sample_episodes(corpus.validation, *_sizes(episodes), seed=2**32), corpus)


def queries(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """The accuracy on as many episodes with few, many and uneven queries. Each kind has the same supports."""
    kinds = query_sets(corpus.test, *_sizes(episodes))
    return {kind: scores(learner, own, corpus)["accuracy"] for kind, own in kinds.items()}


def _sizes(episodes: Sequence[Episode]) -> tuple[int, int, int]:
    """N, K and the number of episodes."""
    examples, n_way = episodes[0].support.targets.shape
    return n_way, examples // n_way, len(episodes)


def seconds(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """The time to adapt and to score the queries, with texts that no cache has seen."""
    times = []
    for episode in episodes[:4]:
        support, queries = _unseen(episode)
        start = time.perf_counter()
        learner.adapt(support).scores(queries)
        times.append(time.perf_counter() - start)
    return {"seconds": times[1:]}  # The first also pays for imports.


def cost(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """Like `seconds`, but in processor time, which other work on the machine hardly changes."""
    support, texts = _unseen(episodes[0])
    list(learner.score_tasks([(support, texts[:1])]))  # This pays for imports, and for loading a model.
    times = []
    for episode in episodes[1:]:
        task = _unseen(episode)
        start = time.process_time()
        list(learner.score_tasks([task]))
        times.append(time.process_time() - start)
    return {"seconds": _rounded(times, 5)}


def _unseen(episode: Episode) -> tuple[Examples, list[str]]:
    """Its support and queries. Methods share caches, so the texts end with white space of their own."""
    blank = f"{secrets.randbits(32):b}".replace("0", " ").replace("1", "\t")
    support = replace(episode.support, texts=tuple(text + blank for text in episode.support.texts))
    return support, [text + blank for text in episode.query.texts]


def lengths(learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> Result:
    """The number of words in each document of each split, so that a plot of them needs no download."""
    return {split: [len(tokenize(text)) for text in getattr(corpus, split).texts] for split in SPLITS}


MEASUREMENTS: dict[str, Callable[[Learner, Sequence[Episode], Corpus], Result]] = {
    "scores": scores,
    "attention": attention,
    "focus": focus,
    "rank": rank,
    "threshold": threshold,
    "class-order": class_order,
    "embedding": embedding,
    "validation": validation,
    "queries": queries,
    "seconds": seconds,
    "cost": cost,
    "lengths": lengths,
}
