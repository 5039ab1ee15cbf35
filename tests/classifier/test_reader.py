import numpy as np
import pytest
import torch
from made_up_examples import LABELS, NEW, TEXTS
from scipy.sparse import csr_array
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from fewshot_lib.classifier.examples import make_task
from fewshot_lib.classifier.fine_tuning import fine_tune
from fewshot_lib.classifier.heads import logistic_regression
from fewshot_lib.classifier.reader import MAX_TOKENS, Reader
from fewshot_lib.classifier.scorer import Scorer, plain_vectors
from fewshot_lib.models.encoder_names import DEFAULT_ENCODER


@pytest.fixture(scope="module")
def reader():
    return Reader(DEFAULT_ENCODER, "cpu")


def test_a_short_text_gets_the_vector_that_sentence_transformers_gives_it(reader):
    theirs = SentenceTransformer(DEFAULT_ENCODER, device="cpu").encode([*NEW, ""])
    np.testing.assert_allclose(plain_vectors(reader.read([*NEW, ""])), theirs, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_pieces_fit_the_encoder_and_lose_no_token(seed):
    reader = Reader(DEFAULT_ENCODER, "cpu", by_sentence=seed % 2)
    parts = ["rain ", "Unbelievably", ". ", "\n", "雨", "3.14 ", "😀 ", ","]
    text = "".join(np.random.default_rng(seed).choice(parts, 80 * seed))
    [pieces] = reader.pieces([text])
    assert max(map(len, pieces)) <= MAX_TOKENS
    whole = reader.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    assert [token for piece in pieces for token in piece[1:-1]] == whole
    end_to_end = [token for piece in pieces for token in piece]
    assert [end_to_end[position] for _, positions in reader.words(text) for position in positions] == whole


def test_a_long_text_is_cut_into_pieces_like_the_examples(reader):
    text = "Mr. Lee put the rate at 3.5 per cent, they said. " * 40
    assert len(reader.suited_to([text]).pieces([text])[0]) == 6  # 640 tokens, and room for 126.
    [pieces] = reader.suited_to(TEXTS).pieces([text])
    assert len(pieces) == 40
    assert {reader.tokenizer.decode(piece[-3:-1]) for piece in pieces} == {"said."}


def test_fine_tuning_draws_a_label_together_and_repeats_exactly(reader):
    lesson = make_task(TEXTS, LABELS, None, False).examples
    start = plain_vectors(reader.read(TEXTS))
    first, second = (plain_vectors(fine_tune(reader, lesson, start).read(TEXTS)) for _ in range(2))
    assert torch.equal(first, second)
    same = torch.from_numpy(lesson.targets @ lesson.targets.T) > 0
    before, after = ((v @ v.T)[same].mean() - (v @ v.T)[~same].mean() for v in (start, first))
    assert after > before + 0.01


def test_the_logistic_regression_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    vectors, labels = rng.normal(size=(60, 4)).astype(np.float32), rng.choice(3, 60, p=[0.6, 0.3, 0.1])
    no_words = csr_array((60, 1), dtype=np.float32)
    head, _ = logistic_regression(torch.from_numpy(vectors), no_words, torch.eye(3)[labels], torch.ones(60))
    theirs = LogisticRegression(C=100, fit_intercept=False, class_weight="balanced", tol=1e-8)
    np.testing.assert_allclose(head.T, theirs.fit(vectors, labels).coef_, atol=2e-3)


@pytest.mark.parametrize("several", [False, True])
def test_the_tokens_of_a_piece_add_up_to_its_score(reader, several):
    lesson = make_task(TEXTS, LABELS, None, False).examples
    reader = reader.suited_to(TEXTS)
    scorer = Scorer.fit(reader, lesson, reader.read(TEXTS), several)
    text = "Snow fell on the onions"
    [[piece]] = reader.pieces([text])
    with torch.no_grad():
        marks = scorer._token_vectors(piece)[[0, -1]].sum(dim=0) @ scorer.weights["head"]
    _, terms = scorer.word_terms(text)
    np.testing.assert_allclose(terms.sum(dim=0) + marks, scorer.outputs([text]).raw[0], atol=2e-3)
