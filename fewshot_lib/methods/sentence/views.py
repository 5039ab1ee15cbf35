"""The views of `sentence-meta`: six ways to say how alike two texts are, each a cosine.

- `mean`: the mean of the top layer's states.
- `first`: the top layer's state of the start mark, which has attended to the whole text.
- `middle`: the mean of a middle layer's states, which keep more of the wording.
- `neighbours`: `mean`, drawn towards the texts of meta-train that are most like it.
- `attended`: the top layer's states, weighted by how well each tells the task's labels apart.
- `words`: TF-IDF.

D counts texts, H the features of a state, N the labels and V the views.
"""

from collections.abc import Mapping, Sequence
from itertools import batched

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.models.encodings import CachedEncoder
from fewshot_lib.models.sentence import Encoded
from fewshot_lib.models.token_attention import attention_keys, embed, whiten

SUMMARIES = ("mean", "first", "middle")  # The views that have an origin and a metric of their own.
VIEWS = (*SUMMARIES, "neighbours", "attended", "words")
_NEIGHBOUR_SHARPNESS = 20.0
_ATTENTION_SHARPNESS = 10.0
_STRETCH = 10.0  # Of the directions in which meta-train's labels differ.
_TEXTS_AT_ONCE = 512

type Space = Mapping[str, Tensor]  # What `fit_space` returns. With no corpus it is empty.


def summarise(texts: Sequence[Encoded]) -> Tensor:
    """[3, D, H]: each text's SUMMARIES, at unit length."""
    layers = torch.stack([text.layers for text in texts])
    first = torch.stack([text.states[0] for text in texts])
    middle = layers[:, layers.shape[1] // 2]
    return F.normalize(torch.stack([layers[:, -1], first, middle]).float(), dim=-1)


def fit_space(summaries: Tensor, targets: Tensor, shrinkage: float | None) -> dict[str, Tensor]:
    """What texts with `summaries` [3, D, H] and `targets` [D, N] teach, in closed form.

    That is `origins` [3, H], a `bank` [D, H] of neighbours, and with a `shrinkage`, `metrics` [3, H, H].
    """
    origins = summaries.mean(1)
    space = {"origins": origins, "bank": F.normalize(summaries[0] - origins[0]).half()}
    if shrinkage is not None:
        space["metrics"] = torch.stack([fit_metric(vectors, targets, shrinkage) for vectors in summaries])
    return space


def fit_metric(vectors: Tensor, targets: Tensor, shrinkage: float) -> Tensor:
    """[H, H]. It shrinks the directions within a label, and stretches those between labels."""
    shrinking = whiten(vectors, targets, shrinkage)
    targets = targets[:, targets.any(0)]
    centres = targets.T @ vectors / targets.sum(0)[:, None] @ shrinking  # [N, H]
    spread = centres - centres.mean(0)
    between = spread.T @ spread / spread.square().sum().clamp(min=1e-8)
    return shrinking @ torch.linalg.cholesky(torch.eye(len(between)) + _STRETCH * between)


class Viewer:
    """Compares texts in some `views`. It works out once whatever no task changes about a text."""

    def __init__(self, views: Sequence[str], encoder: CachedEncoder, space: Space, lexicon: Lexicon) -> None:
        self.views, self.encoder, self.space, self.lexicon = views, encoder, space, lexicon
        self._fixed_views = [view for view in views if view not in ("attended", "words")]
        self._vectors: dict[str, Tensor] = {}  # For each text, [fixed views, H].
        self._words: dict[str, tuple[np.ndarray, np.ndarray]] = {}  # Its TF-IDF: columns and values.
        self._columns: dict[str, int] = {}

    def compare(self, examples: Examples, queries: Sequence[str], together: bool) -> Tensor:
        """[V, examples + queries, examples]: each text beside each example, or if `together` each text."""
        texts = [*examples.texts, *queries]
        width = len(texts) if together else len(examples.texts)
        self.meet(texts)
        vectors = torch.stack([self._vectors[text] for text in texts], dim=1)  # [fixed views, D, H]
        cosines = list(vectors @ vectors[:, :width].mT)
        if "attended" in self.views:
            attended = embed(self.encoder(texts), self.attention_weights(examples))
            cosines.append(attended @ attended[:width].T)
        if "words" in self.views:
            rows = self._tfidf(texts)
            cosines.append(torch.from_numpy((rows @ rows[:width].T).toarray()))
        return torch.stack(cosines)

    def attention_weights(self, examples: Examples) -> dict[str, Tensor]:
        """The `keys`, `origin` and `metric` with which `embed` gives the attended view."""
        means = summarise(self.encoder(examples.texts))[0]
        size = means.shape[1]
        origin = self.space["origins"][0] if self.space else torch.zeros(size)
        metric = self.space["metrics"][0] if "metrics" in self.space else torch.eye(size)
        keys = attention_keys(means - origin, torch.from_numpy(examples.targets))
        sharpness = _ATTENTION_SHARPNESS if "attended" in self.views else 0
        return {"keys": sharpness * keys, "origin": origin, "metric": metric}

    def meet(self, texts: Sequence[str]) -> None:
        """Work out the fixed views of the texts that are new. That is quickest for many at once."""
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        for part in batched(new, _TEXTS_AT_ONCE):
            self._vectors.update(zip(part, self._project(summarise(self.encoder(part))), strict=True))

    def _project(self, summaries: Tensor) -> Tensor:
        """[D, fixed views, H], at unit length."""
        centred = summaries - self.space["origins"][:, None] if self.space else summaries
        measured = centred @ self.space["metrics"] if "metrics" in self.space else centred
        vectors = dict(zip(SUMMARIES, measured, strict=True))
        vectors["neighbours"] = own = F.normalize(centred[0])
        if self.space and "neighbours" in self.views:
            bank = self.space["bank"].float()
            vectors["neighbours"] = own + (_NEIGHBOUR_SHARPNESS * own @ bank.T).softmax(1) @ bank
        return F.normalize(torch.stack([vectors[view] for view in self._fixed_views], dim=1), dim=-1)

    def _tfidf(self, texts: Sequence[str]) -> csr_array:
        """[D, stems met so far]."""
        for text in texts:
            if text not in self._words:
                weights = self.lexicon.weights(text)
                own = [self._columns.setdefault(stem, len(self._columns)) for stem in weights]
                self._words[text] = np.array(own, np.int32), np.array(list(weights.values()), np.float32)
        columns, values = zip(*(self._words[text] for text in texts), strict=True)
        row_starts = np.cumsum([0, *map(len, columns)])
        shape = len(texts), len(self._columns)
        return csr_array((np.concatenate(values), np.concatenate(columns), row_starts), shape)
