"""What every row of the registry must do. A new method is covered as soon as it is registered."""

import copy
import json
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from toy import KEYWORDS, toy_corpus, toy_learner, toy_method

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.baselines.finetune import FineTuningSettings, Pretrained, Transferred
from fewshot_lib.methods.baselines.shallow import Shallow
from fewshot_lib.methods.baselines.ulmfit import Ulmfit
from fewshot_lib.methods.hybrid import HybridProtoNet
from fewshot_lib.methods.maml import Maml
from fewshot_lib.methods.meta import MetaLearner, MetaMethod
from fewshot_lib.methods.network import NetworkMethod
from fewshot_lib.methods.protocol import Context
from fewshot_lib.methods.protonet import ProtoNet
from fewshot_lib.methods.reference import MeanVectors
from fewshot_lib.methods.scoring import evaluate
from fewshot_lib.methods.training import WindowedTrainingSettings

# A prompt needs real words, and has tests of its own. The row on E5 differs only in its encoder.
NAMES = [name for name in METHODS if name not in ("prompt", "sentence-meta-e5")]
PINS = Path(__file__).with_name("pins.json")
# Longer training amplifies each processor's own rounding, until no pin can hold on two of them.
FEW_STEPS = {
    "steps": 3,
    "test_steps": 3,
    "tune_steps": 2,
    "classifier_steps": 2,
    "pretrain_steps": 2,
    "epochs": 5,
}
# The pins guard the code, so they have settings of their own, which no search can move.
READING = {"max_tokens": 64}
PINNED_SETTINGS = {  # A method has those of each class that it belongs to.
    NetworkMethod: READING,
    WindowedTrainingSettings: {"doubling": False, "patience": 8, "train_tokens": None},
    FineTuningSettings: {"tune_rate": 3e-3, "tune_head_rate": 0.03},
    MetaMethod: {"attention_rate": 0.1, "bias_rate": 0.6, "inner_steps": 5},
    Ataml: {"rate": 5e-4},
    Maml: {"rate": 1e-3, "encoder_rate": 0.03},
    ProtoNet: READING | {"rate": 3e-3, "queries": 10, "length": 8},
    HybridProtoNet: {"rate": 1e-3, "queries": 5, "head_rate": 0.01, "dropout": 0.2},
    Transferred: {"patience": 4},
    Pretrained: {"tune_rate": 1e-3},
    # The toy vectors know few of Brown's words. Past their few axes, each processor would pick its own.
    Ulmfit: {"size": 4, "max_tokens": 64, "tune_rate": 0.02, "classifier_rate": 0.01},
    Shallow: {"max_tokens": None, "svm_cost": 0.03, "smoothing": 0.01},
    MeanVectors: {"max_tokens": None},
}

CHECKPOINTS = {}


@cache
def trained(name, vectors, multi_label):
    """Rows share a training where real runs do: ULMFiT on any corpus, or Doc2Vec under either classifier."""
    method, corpus = toy_method(name, vectors), toy_corpus(multi_label)
    context = Context(3, 2, background=corpus.background)
    settings = method.model_dump_json(exclude=set(method.traits.test_settings))
    key = type(method), settings, multi_label if "corpus" in method.traits.trains_on else None
    if key not in CHECKPOINTS:
        CHECKPOINTS[key] = method.train(corpus.train, corpus.validation, context)
    return method.load(CHECKPOINTS[key], context)


def episodes(multi_label, count):
    return sample_episodes(toy_corpus(multi_label).test, 3, 2, count)


def score(learner, tasks):
    return np.mean([next(iter(metrics.values())) for metrics in evaluate(learner, tasks)])


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize("name", sorted(set(NAMES) - {"constant"}))
def test_it_learns_a_separable_task(vectors, name, multi_label):
    achieved = score(trained(name, vectors, multi_label), episodes(multi_label, 4))
    assert achieved > 70  # The constant answer gets 33 with one label, and about 52 with several.


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize("name", NAMES)
def test_with_shuffled_support_labels_it_does_not_beat_the_constant_answer(vectors, name, multi_label):
    # Each support set is tried with its labels in all three rotations, so that luck cancels.
    tasks = [
        replace(task, support=replace(task.support, targets=np.roll(task.support.targets, shift, axis=1)))
        for task in episodes(multi_label, 2)
        for shift in range(3)
    ]
    constant = score(trained("constant", vectors, multi_label), tasks)
    assert (
        score(trained(name, vectors, multi_label), tasks) <= constant + 7
    )  # Two standard errors, at 180 queries.


def in_tracks(*tracks):
    return [name for name in NAMES if METHODS[name].method.track in tracks]


@pytest.mark.parametrize("name", in_tracks("examples", "names"))
def test_outside_joint_a_score_does_not_depend_on_the_other_queries(vectors, name):
    learner, tasks = trained(name, vectors, True), episodes(True, 2)
    if isinstance(learner, MetaLearner):  # Forty inner steps can grow float32's rounding to 0.01.
        learner = copy.deepcopy(learner).double()
    odd = ["", "¿qué 小麦?", "keyta " * 3000]
    together = learner.score_tasks([(task.support, [*task.query.texts, *odd]) for task in tasks])
    for task, scores in reversed(list(zip(tasks, together, strict=True))):
        predictor = learner.adapt(task.support)
        alone = np.concatenate([predictor.scores([text]) for text in [*task.query.texts[-3:], *odd]])
        np.testing.assert_allclose(alone, scores[-6:], atol=1e-4)
        assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize("name", NAMES)
def test_the_labels_names_count_only_outside_examples(vectors, name):
    learner, [task] = trained(name, vectors, False), episodes(False, 1)
    # Each label is named after the next one's keywords, which misleads any method that reads names.
    names = [" ".join(KEYWORDS[label]) for label in np.roll(task.support.labels, 1)]
    mixed = [f"{first} {second}" for first in names for second in names]  # Near the borders between labels.
    usual, renamed = (
        learner.adapt(support).scores([*task.query.texts, *mixed])
        for support in (task.support, replace(task.support, labels=tuple(names)))
    )
    assert np.allclose(usual, renamed, atol=1e-6) == (METHODS[name].method.track == "examples")


@pytest.mark.parametrize("name", NAMES)
def test_its_scores_do_not_move_without_a_new_revision(vectors, name):
    """After raising a revision: UPDATE_PINS=1 pytest tests/methods/test_every_method.py -k revision"""
    [task] = episodes(True, 1)
    mixed = ["keyta keyub keyvc keywa keyxb", "fillera keyua keywb", "keyxa keyta fillerb keyva keyva"]
    fields = type(METHODS[name].method).model_fields
    method = toy_method(name, vectors, **{key: value for key, value in FEW_STEPS.items() if key in fields})
    for kind, settings in PINNED_SETTINGS.items():
        if isinstance(METHODS[name].method, kind):
            method = method.model_copy(update=settings)
    scores = toy_learner(method, toy_corpus(True)).adapt(task.support).scores(mixed)
    revision, pins = METHODS[name].method.revision, json.loads(PINS.read_text())
    if os.environ.get("UPDATE_PINS") and pins.get(name, {}).get("revision") != revision:
        pins[name] = {"revision": revision, "scores": np.round(scores.astype(float), 4).ravel().tolist()}
        lines = (f"{json.dumps(name)}: {json.dumps(pin)}" for name, pin in sorted(pins.items()))
        PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert pins[name]["revision"] == revision
    np.testing.assert_allclose(scores.ravel(), pins[name]["scores"], atol=0.001)
