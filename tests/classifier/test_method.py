"""The method `classifier` answers as the classifier that we ship."""

import numpy as np
import pytest
from made_up_examples import LABELS, NEW, TEXTS

from fewshot_lib import Checkpoint, Context, Examples, FewShotClassifier
from fewshot_lib.data.corpus import Document
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.methods.scoring import decide

NAMES = ["weather", "cooking", "sport"]  # Not in the classifier's own order.


@pytest.mark.parametrize("several", [False, True])
def test_it_gives_the_labels_that_fit_and_predict_give(several):
    documents = [Document(text, text, (label,)) for text, label in zip(TEXTS, LABELS, strict=True)]
    learner = METHODS["classifier"].method.load(Checkpoint(), Context())
    texts = [*NEW, "The bank raised its rate", "Rain stopped the tennis match"]
    scores = learner.adapt(Examples.of(documents, NAMES, several)).scores(texts)

    shipped = FewShotClassifier().fit(TEXTS, [[label] for label in LABELS] if several else LABELS)
    expected = [set(answer) if several else {answer} for answer in shipped.predict(texts)]
    assert [set(np.array(NAMES)[row]) for row in decide(scores, several)] == expected
