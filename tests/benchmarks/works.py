"""The four kinds of work that are timed, on the tasks that every contestant gets."""

from functools import partial

import torch
from peers import as_convolutions

from fewshot_lib.data.corpora import load_corpus
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.baselines.finetune import FineTuner
from fewshot_lib.methods.maml import Maml
from fewshot_lib.methods.meta_start import FineTunedAtaml
from fewshot_lib.methods.protocol import Context

SETTINGS = (5, 1), (10, 5)
WORKS = {  # The method, the part of miniReuters, and the number of tasks.
    "ATAML meta-step": (Ataml, "train", 16),
    "ATAML meta-test": (Ataml, "test", 600),
    "MAML meta-step": (Maml, "train", 16),
    "fine-tuning": (FineTunedAtaml, "test", 3),
}


def tasks_of(work, n_way, k_shot):
    _, split, count = WORKS[work]
    return sample_episodes(getattr(load_corpus("minireuters"), split), n_way, k_shot, count, n_query=5)


def learner_of(work, words, arithmetic, dtype=torch.float32):
    """Dropout is off, so that results can be compared, and our faster dropout earns us nothing."""
    kind, _, _ = WORKS[work]
    rates = {"attention_rate": 0.02, "head_rate": 2} | ({"encoder_rate": 0.1} if kind is Maml else {})
    sizes = {"max_tokens": words, "hidden": 128, "inner_steps": 5, "test_steps": 5}
    method = kind(dropout=0, arithmetic=arithmetic, **sizes, **rates)
    network = method.network(method.word_mean(load_corpus("minireuters").train.texts), Context()).to(dtype)
    if work == "fine-tuning":
        return FineTuner(method, method, network, Context())
    return method.learner(network).to(dtype)


def ours(work, learner):
    """A function from the tasks to named tensors: the meta-gradient, or the queries' scores."""
    return partial(_meta_gradient if work.endswith("step") else _scores, learner)


def _meta_gradient(learner, tasks):
    learner.train().zero_grad()
    for loss in learner.meta_losses(tasks):
        loss.backward()
    gradients = {name.removeprefix("encoder."): w.grad for name, w in learner.network.named_parameters()}
    return as_convolutions(gradients)


def _scores(learner, tasks):
    rows = learner.score_tasks([(task.support, task.query.texts) for task in tasks])
    return {"scores": torch.cat([torch.from_numpy(each) for each in rows])}
