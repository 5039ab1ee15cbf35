"""How near each kind of work comes to the rate of one large matrix product.

Only the arithmetic that a method needs is counted: no padding, no text or word that is multiplied twice
by the same weights, and of two ways to compute the attention, the cheaper. The head is left out.
"""

from collections import Counter

import numpy as np
import torch
from costs import matrix_rate, peak_megabytes, seconds
from works import SETTINGS, learner_of, ours, tasks_of

from fewshot_lib.data.vectors import load_vectors
from fewshot_lib.hardware import has_bfloat16

WORDS, WORD_SIZE, HIDDEN = 256, 300, 128
TARGETS = {"ATAML meta-step": 0.55, "ATAML meta-test": 0.55, "MAML meta-step": 0.75, "fine-tuning": 0.7}


def _rows(text):
    return load_vectors().rows(text)[:WORDS]


def _encoder(texts):
    """The operations of a forward pass, of a whole gradient, and of a product with the Hessian after that."""
    rows = np.concatenate([_rows(text) for text in texts])
    first = 2 * len(np.unique(rows)) * WORD_SIZE * 3 * HIDDEN  # The word vectors need no gradient.
    second = 2 * len(rows) * HIDDEN * 3 * HIDDEN
    return first + second, 2 * first + 3 * second, 2 * first + 6 * second


def _ataml(tasks, steps, training):
    uses = Counter()  # How often each text's states meet a vector of attention, on the way forwards.
    for task in tasks:
        uses.update(dict.fromkeys(task.support.texts, 2 * steps))
        uses.update(task.query.texts)
    forward, gradient, _ = _encoder(uses)
    operations = gradient if training else forward
    for text, count in uses.items():
        words, count = len(_rows(text)), count * (3 if training else 1)
        through_gram = 2 * HIDDEN**2 * (words * (2 if training else 1) + count)
        operations += min(through_gram, 4 * words * HIDDEN * count)
    return operations


def needed_operations(work, tasks, method):
    if work.startswith("ATAML"):
        return _ataml(tasks, method.inner_steps, training=work.endswith("step"))
    operations = 0
    for task in tasks:
        _, gradient, curvature = _encoder(task.support.texts)
        query_forward, query_gradient, _ = _encoder(task.query.texts)
        if work == "fine-tuning":
            operations += method.tune_steps * gradient + query_forward
        else:
            operations += method.inner_steps * (gradient + curvature) + query_gradient
    return operations


def rates():
    """GFLOP/s in each arithmetic that this processor has."""
    kinds = ["float32", "bfloat16"] if has_bfloat16() else ["float32"]
    return {kind: matrix_rate(getattr(torch, kind)) for kind in kinds}


def shares(rate):
    """A target is a share of the rate in float32. `share_of_own` is of that in the same arithmetic."""
    for work, target in TARGETS.items():
        for n_way, k_shot in SETTINGS:
            tasks = tasks_of(work, n_way, k_shot)
            for arithmetic in rate:
                learner = learner_of(work, WORDS, arithmetic)
                call = ours(work, learner)
                time = min(seconds(call, tasks) for _ in range(3))
                gflops = needed_operations(work, tasks, learner.method) / time / 1e9
                share = gflops / rate["float32"]
                yield {
                    "work": work,
                    "setting": f"{n_way}-way {k_shot}-shot",
                    "arithmetic": arithmetic,
                    "seconds": time,
                    "gflops": gflops,
                    "share": share,
                    "target": target,
                    "met": share >= target,
                    "share_of_own": gflops / rate[arithmetic],
                    # MAML and fine-tuning hold one task at a time.
                    "peak_mb": peak_megabytes(call, tasks if work.startswith("ATAML") else tasks[:2]),
                }
