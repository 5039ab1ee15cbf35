"""Doc2Vec (Le and Mikolov, 2014), from gensim, under a shallow classifier: Table 10 of the ATAML paper.

A document has a vector of its own, trained to predict its words (the "distributed bag of words" form). A
new document's vector is found in the same way, with the rest of the model frozen.
"""

from contextlib import AbstractContextManager, redirect_stderr
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.words import tokenize
from fewshot_lib.methods.baselines.shallow import Shallow
from fewshot_lib.methods.embedded import EmbeddingLearner
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner
from fewshot_lib.methods.ranges import LargeCount, Width


class Doc2Vec(Shallow):
    """Its checkpoint holds the word counts, the output layer, and the mean vector of meta-train."""

    size: Width = 100
    epochs: LargeCount = 40

    traits = replace(
        Shallow.traits,
        quick_seconds=25,
        budgets={"quick": {"epochs": 20}, "smoke": {"size": 16, "epochs": 2}},
    )

    def _model(self, seed: int) -> Any:
        from gensim.models import doc2vec

        # With more than one worker, no two runs are alike.
        return doc2vec.Doc2Vec(
            dm=0, vector_size=self.size, epochs=self.epochs, min_count=2, workers=1, seed=seed
        )

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        from gensim.models.doc2vec import TaggedDocument

        texts = context.background() or train.texts
        documents = [TaggedDocument(tokenize(text), [i]) for i, text in enumerate(texts)]
        model = self._model(context.seed)
        model.build_vocab(documents)
        with _quiet():
            model.train(documents, total_examples=len(documents), epochs=self.epochs)
        origin = np.mean([infer(model, text) for text in train.texts], axis=0)
        counts = [[word, int(model.wv.get_vecattr(word, "count"))] for word in model.wv.index_to_key]
        tensors = {"output": torch.from_numpy(model.syn1neg), "origin": torch.from_numpy(origin)}
        return Checkpoint(tensors, data={"counts": counts}, facts={"documents": len(documents)})

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        counts = dict(checkpoint.data["counts"])
        model = self._model(context.seed)
        model.build_vocab_from_freq(counts)
        rows = [model.wv.key_to_index[word] for word in counts]  # gensim may order the words anew.
        model.syn1neg[rows] = checkpoint.tensors["output"].numpy()
        origin = checkpoint.tensors["origin"].numpy()
        return EmbeddingLearner(lambda text: infer(model, text) - origin, self.fit)


def _quiet() -> AbstractContextManager:
    """gensim 4.4 prints a false alarm whenever a dot product is exactly -1."""
    return redirect_stderr(None)


def infer(model: Any, text: str) -> np.ndarray:
    """A new text's vector. gensim's `infer_vector` starts from a hash that changes in every process."""
    from gensim.models.doc2vec_inner import train_document_dbow

    model.random = np.random.RandomState(model.seed)
    words = tokenize(text)
    vector = np.zeros((1, model.vector_size), np.float32)
    moving = {"doctag_vectors": vector, "doctags_lockf": np.ones(1, np.float32)}
    frozen = {"learn_words": False, "learn_hidden": False}
    work = np.zeros_like(vector[0])  # The buffer that gensim would make is freed before it is written to.
    with _quiet():
        for rate in np.linspace(model.alpha, model.min_alpha, model.epochs):
            train_document_dbow(model, words, [0], rate, work=work, **moving, **frozen)
    return vector[0]
