"""The gradient of the support loss for S tasks at once, by the chain rule written out.

ATAML's meta-test is mostly this, many times over, and autograd would make three times as many passes over
the document vectors. A name `d_x` is the gradient for x. A test holds it equal to autograd's.
"""

from torch import Tensor

from fewshot_lib.methods.fast.batching import AttentivePooling, Pooling
from fewshot_lib.models.attentive import Weights, gain


def support_gradient(
    weights: Weights, pooling: Pooling, targets: Tensor, multi_label: bool, scale: float
) -> dict[str, Tensor]:
    """Of each task's mean loss, for its own weights. The `targets` are [S, n, N]. Use it without autograd."""
    c = pooling(weights.get("attention"))  # [S, n, H]
    # The labels come before the texts here, which makes the products and the softmax faster.
    gains = gain(c, scale).mT  # [S, 1, n]
    products = gains * (weights["weight"] @ c.mT)  # [S, N, n]
    logits = products + weights["bias"][..., None]
    scores = logits.sigmoid() if multi_label else logits.softmax(dim=1)

    d_logits = (scores - targets.mT) / c.shape[1]
    d_products = gains * d_logits
    gradient = {"weight": d_products @ c, "bias": d_logits.sum(dim=2)}
    if isinstance(pooling, AttentivePooling):
        d_c = d_products.mT @ weights["weight"]
        if scale:  # Rescaling undoes any move along c itself.
            along = (d_logits * products).sum(dim=1, keepdim=True) * (gains / scale) ** 2
            d_c.addcmul_(c, along.mT, value=-1)
        gradient["attention"] = pooling.attention_gradient(d_c)
    return gradient
