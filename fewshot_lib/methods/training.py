"""The outer loop that the trained methods share: Adam, with early stopping on meta-validation."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import fewer_with_shots, sample_episodes
from fewshot_lib.errors import Diverged
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner
from fewshot_lib.methods.ranges import LargeCount, NonNegative, Positive, Steps
from fewshot_lib.methods.scoring import evaluate, metric_names
from fewshot_lib.storage import digest

MAX_GRADIENT_NORM = 1.0


class TrainingSettings(BaseModel):
    """The settings of `train_with_early_stopping`. A method that calls it has these among its own."""

    steps: Steps = 600  # At most.
    rate: Positive = 1e-3  # β_M of Algorithm 1.
    check_every: Steps = 20
    # If true, the checks are at step 0, `check_every`, twice that, and so on, with √K times fewer episodes.
    doubling: bool = False
    patience: Steps = 8  # Checks without a new best score, before training stops.
    validation_episodes: LargeCount = 100

    def has_levelled_off(self, step: int, scores: Sequence[float]) -> bool:
        """Whether to stop, given the score at each check so far."""
        return _latest_gain(scores, self.patience) <= 0


class WindowedTrainingSettings(TrainingSettings):
    """The schedule that the attentive networks share. Short windows make a step cheap, and vary its texts."""

    steps: Steps = 640
    doubling: bool = True
    patience: Steps = 4
    train_tokens: LargeCount | None = 48  # Words in a random window of a text. None is no window.


class PlateauSettings(WindowedTrainingSettings):
    """A schedule that goes on until the score levels off.

    A network trains for `least_steps`, because its score can dip and recover. Then its budget is doubled for
    as long as the last doubling raised its best score by `least_gain` points.
    """

    steps: Steps = 2560
    check_every: Steps = 40
    patience: Steps = 1
    validation_episodes: LargeCount = 64
    least_steps: Steps = 640
    least_gain: NonNegative = 1.0

    def has_levelled_off(self, step: int, scores: Sequence[float]) -> bool:
        return step >= self.least_steps and _latest_gain(scores, self.patience) <= self.least_gain


def _latest_gain(scores: Sequence[float], checks: int) -> float:
    """How far the last few `checks` rose above all the earlier ones."""
    return max(scores[-checks:]) - max(scores[:-checks], default=-math.inf)


@contextmanager
def seeded(*seeds: object) -> Iterator[None]:
    """Give torch a seed made from any JSON data, and put its random state back afterwards."""
    gpus_in_use = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(gpus_in_use):
        torch.manual_seed(int(digest(seeds), 16))
        yield


def check_finite(loss: Tensor, when: str) -> None:
    if not loss.isfinite().all():
        raise Diverged(f"the loss is not a finite number {when}")


def validator(validation: Split, count: int, context: Context) -> Callable[[Learner], float]:
    """A function that gives a learner's mean accuracy or micro-F1, always on the same `count` episodes."""
    n_way = min(context.n_way, len(validation.labels))
    episodes = sample_episodes(validation, n_way, context.k_shot, count, context.seed)
    metric = metric_names(validation.multi_label)[0]

    def validate(learner: Learner) -> float:
        return float(np.mean([metrics[metric] for metrics in evaluate(learner, episodes)]))

    return validate


def steps_to_check(settings: TrainingSettings) -> list[int]:
    """The steps after which a model is validated. Doubling finds an early or a late peak in few checks."""
    every, last = settings.check_every, settings.steps
    if settings.doubling:
        steps = [0, *(every * 2**doublings for doublings in range(last.bit_length()))]
    else:
        steps = list(range(every, last, every))
    return [step for step in steps if step < last] + [last]


def train_with_early_stopping(
    settings: TrainingSettings,
    model: nn.Module,
    losses_of_step: Callable[[np.random.Generator], Iterable[Tensor]],
    validation: Split,
    context: Context,
    *,
    learner: Learner | None = None,
    groups: list[dict] | None = None,
) -> Checkpoint:
    """Train `model`, and return the trained weights with which it did best on meta-validation.

    A check at step 0 sets a score to beat. Its weights are never kept, or a row could be a random start.
    A step's loss comes in parts, so that each one's graph is freed before the next is made. A model that is
    not itself a `Learner` is validated through the `learner` that uses it. `groups` are Adam's parameter
    groups, for a model whose parts learn at different rates.
    """
    validated = learner or model
    assert isinstance(validated, Learner)
    episodes = settings.validation_episodes
    if settings.doubling:
        episodes = fewer_with_shots(episodes, context.k_shot)
    validate = validator(validation, episodes, context)
    optimiser = torch.optim.Adam(groups or model.parameters(), lr=settings.rate, fused=True)
    rng = np.random.default_rng(context.seed)
    last_step = settings.steps if context.stop_at is None else context.stop_at
    checks = [] if context.stop_at is not None else steps_to_check(settings)

    curve: list[dict[str, float]] = []
    losses_since_check: list[float] = []
    scores: list[float] = []
    best_step, best_score = last_step, -math.inf
    best_weights = model.state_dict()  # Not a copy: if no check is made, these are the last weights.
    for step in range(last_step + 1):
        if step > 0:
            model.train()
            model.zero_grad()
            with seeded(context.seed, step):
                losses_since_check.append(_take_step(optimiser, losses_of_step(rng), step))
            context.progress(step / last_step)

        if step in checks:
            model.eval()
            score = validate(validated)
            loss = {"loss": float(np.mean(losses_since_check))} if losses_since_check else {}
            curve.append({"step": step, **loss, "validation": score})
            losses_since_check.clear()
            if step > 0 and score > best_score:
                best_step, best_score, best_weights = step, score, copy.deepcopy(model.state_dict())
            scores.append(score)
            if settings.has_levelled_off(step, scores):
                break
    tensors = {name: tensor.cpu() for name, tensor in best_weights.items()}
    return Checkpoint(tensors, curve=curve, facts={"best_step": best_step})


def _take_step(optimiser: torch.optim.Optimizer, losses: Iterable[Tensor], step: int) -> float:
    """Move the weights down the clipped gradient of the sum of the `losses`. Returns that sum."""
    parts = []
    for loss in losses:
        loss.backward()
        parts.append(loss.detach())
    total = torch.stack(parts).sum().cpu()
    check_finite(total, f"at step {step} of training")
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
    optimiser.step()
    return total.item()
