"""The model of `sentence-meta`, once adapted to a task: attention, a metric, a linear head and a rule.

D counts texts, T their tokens, H the features of a token's state, and N the labels.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, batched

import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.models.sentence import Encoded

_TEXTS_AT_ONCE = 24  # Their states then fit in a processor's cache.


def mean_states(texts: Sequence[Encoded]) -> Tensor:
    """[D, H], each text's plain mean state, at unit length."""
    return F.normalize(torch.stack([text.states.float().mean(0) for text in texts]))


def attention_keys(vectors: Tensor, targets: Tensor) -> Tensor:
    """[N, H]: what sets each label's prototype apart from the others. From [D, H] and [D, N]."""
    prototypes = F.normalize(targets.T @ vectors)
    return prototypes - prototypes.mean(0)


def best_match(states: Tensor, keys: Tensor) -> Tensor:
    """[..., T], the attention's logits. A token [..., T, H] weighs more the better it matches a key."""
    return (keys @ states.mT).amax(-2) / states.norm(dim=-1).clamp(min=1e-8)


def embed(texts: Sequence[Encoded], weights: Mapping[str, Tensor]) -> Tensor:
    """[D, H]: the attended states, measured from `origin` in the `metric`, at unit length."""
    weighted_sums = []
    for part in batched(texts, _TEXTS_AT_ONCE):
        states = torch.cat([text.states for text in part]).float()  # End to end, with no padding.
        starts = torch.tensor([0, *accumulate(len(text.states) for text in part[:-1])])
        # A softmax would divide by each text's total. Scaling to unit length undoes any such factor.
        attention = best_match(states, weights["keys"]).exp()
        tokens = torch.arange(len(states))
        weighted_sums.append(
            F.embedding_bag(tokens, states, starts, mode="sum", per_sample_weights=attention)
        )
    pooled = F.normalize(torch.cat(weighted_sums))
    return F.normalize((pooled - weights["origin"]) @ weights["metric"])


def token_terms(text: Encoded, weights: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Each token's attention [T], and its term [T, N] in `embed(text) @ head`. The origin adds a constant."""
    states = text.states.float()
    attention = best_match(states, weights["keys"]).softmax(0)
    # `embed` is linear in the tokens, but for the two lengths that it divides by.
    pooled_length = (attention @ states).norm()
    shares = attention[:, None] * states / pooled_length  # [T, H]
    measured_length = ((shares.sum(0) - weights["origin"]) @ weights["metric"]).norm()
    return attention, shares @ weights["metric"] @ weights["head"] / measured_length


def whiten(vectors: Tensor, targets: Tensor, shrinkage: float) -> Tensor:
    """A metric [H, H] that discounts the directions in which texts of one label differ.

    It is fitted to vectors [D, H] with targets [D, N]. The more `shrinkage`, the less it changes.
    """
    centres = targets.T @ vectors / targets.sum(0).clamp(min=1)[:, None]  # [N, H]
    centre_of_text = targets @ centres / targets.sum(1, keepdim=True)  # [D, H], the mean over its labels
    deviations = vectors - centre_of_text
    scatter = deviations.T @ deviations
    covariance = scatter / (shrinkage * scatter.diag().mean()).clamp(min=1e-6) + torch.eye(len(scatter))
    return torch.linalg.cholesky(torch.linalg.inv(covariance))


def label_logits(fitted: Tensor, rule: Tensor) -> Tensor:
    """From the head's outputs [..., N]. A label is likelier when it is high, and when near the best."""
    level, nearness, bias = rule
    return level * fitted + nearness * (fitted - fitted.amax(-1, keepdim=True)) + bias
