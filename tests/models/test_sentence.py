"""The encoder honours the model that it is given."""

import numpy as np
import pytest
import torch
from made_up_examples import LABELS, NEW, TEXTS
from sentence_transformers import SentenceTransformer, models
from tiny_encoder import write_encoder

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.errors import UserError
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, load_encoder
from fewshot_lib.models.sentence import SentenceEncoder

KINDS = {
    "mean": {},
    "first token": {"pooling": "cls"},
    "maximum": {"pooling": "max"},
    "dense": {"dense": 6},
    "prompt": {"prompt": "query: "},
    "prompt outside the pooling": {"prompt": "Represent this text: ", "include_prompt": False},
}


@pytest.fixture(scope="module", params=KINDS.values(), ids=list(KINDS))
def folder(request, tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"), **request.param)


def test_the_methods_and_the_classifier_get_the_vectors_of_sentence_transformers(folder):
    model = SentenceTransformer(folder, device="cpu")
    model.max_seq_length = 128
    texts = [*NEW, "a long story " * 90]
    theirs = model.encode(texts, normalize_embeddings=True)
    encoder = SentenceEncoder(folder, "cpu", 128)
    np.testing.assert_allclose(torch.stack([each.vector for each in encoder(texts)]), theirs, atol=1e-5)
    padded, _ = encoder.forward(encoder.tokenizer.starts(texts))
    np.testing.assert_allclose(padded, theirs, atol=1e-5)
    np.testing.assert_allclose(
        Embedder(encoder, {}).plain(Reader(encoder.tokenizer).read(NEW)), theirs[:3], atol=1e-5
    )


def test_a_bare_encoder_is_the_mean_of_its_transformer(folder):
    transformer = SentenceTransformer(folder, device="cpu")[0]
    with torch.no_grad():
        [states] = transformer.auto_model(**transformer.tokenizer(NEW[:1], return_tensors="pt"))[0]
    [encoded] = SentenceEncoder(folder, "cpu", 128, bare=True)(NEW[:1])
    torch.testing.assert_close(encoded.vector, torch.nn.functional.normalize(states.mean(dim=0), dim=0))


@pytest.mark.parametrize(("several", "narrow"), [(False, False), (True, False), (True, True)])
def test_a_classifier_on_it_is_tuned_saved_and_explained(folder, tmp_path, several, narrow, monkeypatch):
    monkeypatch.setattr(SentenceEncoder, "is_narrow", narrow)
    labels = [[label] for label in LABELS] if several else LABELS
    fitted = FewShotClassifier(folder, fine_tune=True).fit(TEXTS, labels)
    assert list(fitted.predict(TEXTS)) == labels
    fitted.save(tmp_path)
    loaded = FewShotClassifier.load(tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))
    assert [word for word, _ in loaded.explain("Unbelievably heavy rain")] == [
        "Unbelievably",
        "heavy",
        "rain",
    ]


def test_a_static_encoder_gets_one_line(tmp_path):
    tokenizer = load_encoder(DEFAULT_ENCODER, "cpu").tokenizer
    static = models.StaticEmbedding(type(tokenizer).from_pretrained(tokenizer.name_or_path), embedding_dim=4)
    SentenceTransformer(modules=[static], device="cpu").save(str(tmp_path), create_model_card=False)
    with pytest.raises(UserError, match="has no transformer"):
        FewShotClassifier(str(tmp_path)).fit(TEXTS, LABELS)
