"""A short fine-tuning of the encoder, which draws the examples of each label towards a centre."""

import math

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from fewshot_lib.classifier.examples import WeightedExamples
from fewshot_lib.models.sentence import SentenceEncoder

EPOCHS = 2
BATCH = 32
_RATE = 2e-4  # For an encoder of the default's width. A wider one needs a lower rate.
_DEFAULT_WIDTH = 384
_RATE_OF_CENTRES = 1e-3
_WARM_UP_STEPS = 5
_SHARPNESS = 10  # Turns cosines into logits.


@torch.enable_grad()
def fine_tune(encoder: SentenceEncoder, support: WeightedExamples, start: np.ndarray) -> SentenceEncoder:
    """An encoder whose layers are trained on the start of each text.

    `start` [texts, H] has the texts' vectors before any training. There is no dropout, and the batches are
    seeded, so the same support set gives the same weights.
    """
    student = encoder.with_weights({})
    trained = _layers(student.transformer)
    for weight in trained.values():
        weight.requires_grad_(True)

    targets = torch.from_numpy(support.targets)
    centres = nn.Parameter(F.normalize(targets.T @ torch.from_numpy(start)).to(encoder.device))
    shares = (targets / targets.sum(dim=1, keepdim=True)).to(encoder.device)
    pieces = encoder.tokenizer.starts(support.texts)

    rate = _RATE * _DEFAULT_WIDTH / encoder.transformer.config.hidden_size
    groups = [{"params": trained.values(), "lr": rate}, {"params": [centres], "lr": _RATE_OF_CENTRES}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    steps = EPOCHS * math.ceil(len(pieces) / BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
    )
    generator = torch.Generator().manual_seed(0)
    for _ in range(EPOCHS):
        for batch in _batches([len(ids) for ids in pieces], generator):
            vectors, _ = student.forward([pieces[i] for i in batch])
            loss = F.cross_entropy(_SHARPNESS * vectors @ F.normalize(centres).T, shares[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    # Half precision halves the saved file. Rounding now makes its scores equal to those before saving.
    return encoder.with_weights({name: weight.detach().half().cpu() for name, weight in trained.items()})


def _layers(network: nn.Module) -> dict[str, nn.Parameter]:
    """The weights of a transformer's stack of layers, by name. The words' embeddings are not among them."""
    stacks = [(name, module) for name, module in network.named_modules() if isinstance(module, nn.ModuleList)]
    name, layers = max(stacks, key=lambda stack: len(stack[1]))
    return dict(layers.named_parameters(name))


def _batches(lengths: list[int], generator: torch.Generator) -> list[list[int]]:
    """One epoch, in random order. Texts of roughly like length go together, which saves padding."""
    blurred = torch.tensor(lengths) * (1 + 0.3 * torch.rand(len(lengths), generator=generator))
    batches = blurred.argsort().split(BATCH)
    return [batches[i].tolist() for i in torch.randperm(len(batches), generator=generator)]
