"""The hybrid prototypical network (El Ouardi, Rhanoui, Benlarabi and El Asri).

It measures a query's distances to the prototypes as the plain network does, but a small LSTM classifier
turns them into probabilities. As printed it learns poorly, so by default the distances are standardised,
the classifier learns faster than the embedding, and the plain prototypical loss is added.
"""

from dataclasses import replace

from torch import Tensor

from fewshot_lib.data.vectors import WordVectors
from fewshot_lib.methods.protonet import ProtoNet, PrototypeLearner, class_loss
from fewshot_lib.methods.ranges import DropoutRate, NonNegative, Positive, Width
from fewshot_lib.models.prototypical import NonLinearClassifier


class HybridLearner(PrototypeLearner):
    """The plain network's embedding and distances, under a learned classifier."""

    method: "HybridProtoNet"

    def __init__(self, method: "HybridProtoNet", vectors: WordVectors, word_mean: Tensor, n_way: int) -> None:
        super().__init__(method, vectors, word_mean)
        self.classifier = NonLinearClassifier(n_way, method.lstm_size, method.dropout, method.standardise)

    def logits(self, distance: Tensor) -> Tensor:
        """Section 4.1.2, from distances [Q, N] to logits [Q, N]."""
        return self.classifier(distance)

    def loss(self, distance: Tensor, targets: Tensor) -> Tensor:
        of_classifier = super().loss(distance, targets)
        of_plain_network = class_loss(-distance, targets)
        return of_classifier + self.method.plain_loss * of_plain_network

    def parameter_groups(self) -> list[dict]:
        head = {"params": list(self.classifier.parameters()), "lr": self.method.head_rate}
        return [*super().parameter_groups(), head]


class HybridProtoNet(ProtoNet):
    """Trained as the plain network is. Its classifier has N outputs, and so serves one N only."""

    lstm_size: Width = 64
    dropout: DropoutRate = 0.2
    # Our three additions to the paper.
    standardise: bool = True  # Each query's distances get mean 0 and variance 1.
    head_rate: Positive = 0.01  # Of the LSTM classifier.
    plain_loss: NonNegative = 1.0  # The weight of the plain network's loss.

    traits = replace(ProtoNet.traits, quick_seconds=60)

    def learner(self, vectors: WordVectors, word_mean: Tensor, n_way: int) -> PrototypeLearner:
        return HybridLearner(self, vectors, word_mean, n_way)
