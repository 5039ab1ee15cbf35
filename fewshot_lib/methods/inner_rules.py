"""Two other directions for an inner step than the gradient. Above 1e-5, neither depends on its size.

They give the paper's equations, whose gradients are either tiny or huge, a chance without our rescaling.
"""

from collections.abc import Callable, Sequence
from itertools import count

from torch import Tensor

type Direction = Callable[[Sequence[Tensor]], Sequence[Tensor]]
_TINY = 1e-10  # Under the root, where it also keeps the meta-gradient finite.


def normalised(task_dims: int) -> Direction:
    """Each gradient over its root mean square, so that a rate means what it does to Adam.

    The first `task_dims` dimensions count separate tasks.
    """

    def unit(gradient: Tensor) -> Tensor:
        mean_square = gradient.square().mean(tuple(range(task_dims, gradient.ndim)), keepdim=True)
        return gradient * (mean_square + _TINY).rsqrt()

    return lambda gradients: [unit(gradient) for gradient in gradients]


def adam(task_dims: int) -> Direction:
    """Adam's step (Kingma and Ba, 2015) for one inner loop, written so that autograd can pass through it."""
    moments: dict[int, tuple[Tensor, Tensor]] = {}
    steps = count(1)

    def direction(gradients: Sequence[Tensor]) -> list[Tensor]:
        step = next(steps)
        for i, gradient in enumerate(gradients):
            mean, square = moments.get(i, (0, 0))
            moments[i] = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient.square()
        return [
            mean / (1 - 0.9**step) * (square / (1 - 0.999**step) + _TINY).rsqrt()
            for mean, square in moments.values()
        ]

    return direction


RULES: dict[str | None, Callable[[int], Direction]] = {
    None: lambda task_dims: lambda gradients: gradients,
    "normalised": normalised,
    "adam": adam,
}
