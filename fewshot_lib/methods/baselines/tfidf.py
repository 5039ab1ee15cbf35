"""The classic baselines of the ATAML paper's Table 9: TF-IDF features under an SVM, naive Bayes or KNN.

The vocabulary is the support set's. A handful of documents cannot tell which words are common, so the
document frequencies also count the background text that the leak rule allows.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.words import tokenize
from fewshot_lib.methods.baselines.shallow import Shallow
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Predictor


@dataclass(frozen=True)
class TfIdfLearner(Learner):
    method: Shallow
    documents: int  # In the background text.
    frequency: Counter[str]  # In how many of them each word occurs.

    def adapt(self, support: Examples) -> Predictor:
        in_support = Counter(word for text in self.method.read(support.texts) for word in set(_words(text)))
        vocabulary = sorted(in_support)
        documents = self.documents + len(support.texts)
        frequency = np.array([self.frequency[word] + in_support[word] for word in vocabulary])
        vectorizer = TfidfVectorizer(analyzer=_words, vocabulary=vocabulary, sublinear_tf=True)
        vectorizer.idf_ = 1 + np.log((1 + documents) / (1 + frequency))  # scikit-learn's own formula.
        return self.method.fit(vectorizer.transform, support)


@lru_cache(maxsize=2048)
def _words(text: str) -> list[str]:
    return tokenize(text) or [""]


class TfIdf(Shallow):
    """Its training only counts the documents that each word occurs in."""

    traits = replace(Shallow.traits, amplifies_rounding=False)

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        texts = context.background() or train.texts
        frequency = Counter(word for text in texts for word in set(tokenize(text)))
        return Checkpoint(data={"documents": len(texts), "frequency": frequency})

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return TfIdfLearner(self, checkpoint.data["documents"], Counter(checkpoint.data["frequency"]))
