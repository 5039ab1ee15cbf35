import os
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from made_up_examples import ANSWERS, LABELS, NEW, TEXTS
from scipy.sparse import csr_array
from sentence_transformers import SentenceTransformer
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import get_tags
from tiny_encoder import write_encoder

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.classifier.limits import MAX_EXAMPLES, Caution
from fewshot_lib.data.sources.fixed_labels import read_part
from fewshot_lib.errors import UserError
from fewshot_lib.models import pretrained
from fewshot_lib.models.pretrained import DEFAULT_ENCODER

PREAMBLE = "Dear friends, thank you for reading this. I hope that you are all well, as we are. " * 9


@pytest.fixture(scope="module")
def fitted():
    return FewShotClassifier().fit(TEXTS, LABELS)


def test_it_predicts_and_its_probabilities_follow_its_classes(fitted):
    probabilities = fitted.predict_proba(NEW)
    assert fitted.predict(NEW).tolist() == fitted.classes_[probabilities.argmax(1)].tolist() == ANSWERS
    np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)
    assert fitted.predict_proba([]).shape == (0, 3)
    assert np.isfinite(fitted.predict_proba(["", "rain " * 5_000])).all()


def test_it_works_in_clone_and_cross_val_score(fitted):
    with pytest.raises(NotFittedError):
        clone(fitted).predict(NEW)
    theirs = cross_val_score(fitted, TEXTS, LABELS, cv=StratifiedKFold(3, shuffle=True, random_state=0))
    assert fitted.cross_validate(TEXTS, LABELS, 3) == pytest.approx(theirs.tolist())
    assert theirs.mean() > 0.8


def test_one_example_holds_its_own_against_many_and_labels_keep_their_type():
    texts = [f"{text} on day {day}" for text in TEXTS[:3] for day in range(10)] + [TEXTS[3], TEXTS[6]]
    assert FewShotClassifier().fit(texts, [7] * 30 + [8, 9]).predict(NEW).tolist() == [7, 8, 9]


@pytest.mark.skipif(not os.environ.get("FEWSHOT_DATA"), reason="no test downloads Banking77")
@pytest.mark.slow
def test_on_77_classes_it_is_as_accurate_as_logistic_regression_on_the_same_embeddings():
    texts, labels = read_part("banking77", "train_5")
    queries, answers = (column[::5] for column in read_part("banking77", "valid"))
    ours = FewShotClassifier(fine_tune=False).fit(texts, labels).score(queries, answers)
    embed = SentenceTransformer(DEFAULT_ENCODER, device="cpu").encode
    x, new_x = embed(texts), embed(queries)
    # The rival is given its best regularisation on these very queries.
    theirs = max(
        LogisticRegression(C=c, max_iter=500).fit(x, labels).score(new_x, answers) for c in (1, 10, 100)
    )
    print(f"accuracy: ours {ours:.3f}, logistic regression {theirs:.3f}")
    assert ours >= theirs


def test_several_labels():
    texts, labels = [*TEXTS, "Rain stopped the match"], [*([label] for label in LABELS), ["weather", "sport"]]
    classifier = FewShotClassifier().fit(texts, labels)
    queries, true = (
        [*NEW, "Rain stopped the tennis match"],
        [["weather"], ["sport"], ["sport"], ["sport", "weather"]],
    )
    predicted = classifier.predict(queries)
    assert predicted == [["weather"], ["sport"], ["cooking"], ["sport", "weather"]]
    binary = MultiLabelBinarizer().fit(labels).transform
    assert classifier.score(queries, true) == pytest.approx(
        f1_score(binary(true), binary(predicted), average="micro")
    )


@pytest.mark.parametrize(
    ("labels", "used"),
    [
        (["weather", "team_sport", "homeCooking"], True),
        (["class_1", "class_2", "class_3"], False),
        (["007", "B", "NA"], False),
        (["मौसम", "खेल", "खाना"], True),
    ],
)
def test_label_names_are_used_where_they_are_words(labels, used):
    scores = {
        names: FewShotClassifier(label_names=names).fit(TEXTS[::3], labels).predict_proba(NEW)
        for names in ("auto", True, False)
    }
    assert np.allclose(scores["auto"], scores[used], atol=1e-4)
    assert not np.allclose(scores["auto"], scores[not used], atol=1e-4)


def test_an_explanation_finds_the_telling_word(fitted):
    text = "Yesterday the snow came, and the onions too"
    for label, word in (("weather", "snow"), ("cooking", "onions")):
        assert max(fitted.explain(text, label), key=lambda pair: pair[1])[0] == word
    assert fitted.explain("") == []
    with pytest.raises(ValueError, match="choose from"):
        fitted.explain(text, "music")


def test_a_long_text_is_read_to_its_end_and_explained_to_its_end(fitted):
    assert fitted.predict([PREAMBLE + text for text in NEW]).tolist() == ANSWERS
    assert fitted.predict([f"{text}. {PREAMBLE}" for text in NEW]).tolist() == ANSWERS
    explanation = fitted.explain(PREAMBLE + "Then came the snow")
    assert len(explanation) == 9 * 21 + 4
    assert max(explanation, key=lambda pair: pair[1])[0] == "snow"


def test_it_warns_of_texts_that_it_cannot_read_and_never_routes_them(fitted):
    texts = ["😀😍", "", "Morgen wird es in den Bergen stark schneien", "Heavy snow 😀"]
    with pytest.warns(Caution) as caught:
        assert fitted.route(texts, precision=0.3) == [None, None, None, "weather"]
    assert "cannot read 2 of 4 texts" in str(caught[-1].message)


def test_a_text_that_fits_no_label_is_not_routed_however_low_the_precision(fitted):
    assert fitted.route(["The central bank raised its interest rate", NEW[0]], 0.3) == [None, "weather"]


def test_the_newest_message_of_an_email_decides(fitted):
    quote = "\n\nOn 3 May 2024, at 10:15, Ann <ann@example.org> wrote:\n" + f"> {TEXTS[6]}\n" * 5
    np.testing.assert_array_equal(fitted.predict_proba([NEW[0] + quote]), fitted.predict_proba(NEW[:1]))


def test_a_label_on_most_examples_comes_back_and_pushes_out_no_other():
    texts = [text + ", this is urgent" * (i % 3 > 0) for i, text in enumerate(TEXTS)]
    texts += [f"{text} today, this is urgent" for text in TEXTS]
    labels = [
        [label, "urgent"][: 1 + ("urgent" in text)] for text, label in zip(texts, LABELS * 2, strict=True)
    ]
    classifier = FewShotClassifier().fit(texts, labels)
    assert classifier.predict(texts) == [sorted(own) for own in labels]
    assert classifier.predict([f"{text}, this is urgent" for text in NEW]) == [
        sorted([answer, "urgent"]) for answer in ANSWERS
    ]


@pytest.mark.parametrize(
    "more", [{}, {"Rain stopped the match": ["weather", "sport"]}], ids=["one", "several"]
)
def test_an_empty_list_teaches_none_of_these(more):
    examples = {text: [label] for text, label in zip(TEXTS, LABELS, strict=True)} | more
    examples |= {"Thanks, all is well": [], "Have a nice day": [], "Just saying hello": []}
    classifier = FewShotClassifier().fit(examples.keys(), examples.values())
    assert classifier.classes_.tolist() == ["cooking", "sport", "weather"]
    assert classifier.predict(["Hello and thank you", *NEW]) == [[], *([answer] for answer in ANSWERS)]


def test_names_or_descriptions_alone_make_a_classifier():
    assert FewShotClassifier().fit(labels=ANSWERS).predict(NEW).tolist() == ANSWERS
    described = {3: "rain, wind and storms", 1: "football and tennis", 2: "recipes for food"}
    assert FewShotClassifier().fit(labels=described).predict(NEW).tolist() == [3, 1, 2]
    with pytest.raises(ValueError, match="'B' has no example"):
        FewShotClassifier().fit(TEXTS[:1], ["A"], labels=["A", "B"])


def test_unlabelled_texts_are_used_only_where_examples_are_few(fitted):
    alone = FewShotClassifier().fit(labels=ANSWERS).predict_proba(NEW)
    helped = FewShotClassifier().fit(labels=ANSWERS, unlabelled=TEXTS).predict_proba(NEW)
    assert (helped.argmax(axis=1) == alone.argmax(axis=1)).all()
    assert helped.max(axis=1).mean() > alone.max(axis=1).mean()
    with pytest.warns(Caution, match="not used"):
        unhelped = FewShotClassifier().fit(TEXTS, LABELS, unlabelled=NEW)
    np.testing.assert_allclose(unhelped.predict_proba(NEW), fitted.predict_proba(NEW), atol=1e-5)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("one text", "a", "list or one column"),
        (["a", np.nan], ["x", "y"], "text 1 is nan"),
        (["a", "b"], ["x", None], "text 1 has no label"),
        (["a", "b"], ["x"], "2 texts and 1 labels"),
        (["a", "b"], ["x", "x"], "two labels"),
        (["a", "b" * 1_000_001], ["x", "y"], "text 1 has 1,000,001 characters"),
        (["a" * 1_000_000] * 11, ["x"] * 11, "11,000,000 characters"),
        (["a"] * (MAX_EXAMPLES + 1), ["x"] * (MAX_EXAMPLES + 1), "at most 10,000"),
    ],
)
def test_bad_examples_are_refused(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        FewShotClassifier().fit(texts, labels)


def test_a_bare_label_beside_lists_is_scored_whole():
    texts, labels = [*TEXTS, "Thanks a lot", "Have a nice day"], [*LABELS, [], []]
    assert FewShotClassifier().fit(texts, labels).score(texts, labels) == 1


def test_each_request_in_a_long_text_gets_its_label():
    texts, labels = [*TEXTS, "Rain stopped the match"], [*([label] for label in LABELS), ["weather", "sport"]]
    text = f"{PREAMBLE}Fry the onions in butter. The striker scored in the final. {PREAMBLE}"
    assert FewShotClassifier().fit(texts, labels).predict([text]) == [["cooking", "sport"]]


def test_the_constant_answer_gets_no_credit_for_none():
    labels = [["a", "b"]] * 2 + [["c"]] * 2 + [[]] * 5
    # Always "a": 2 hits, from 9 answers and 6 true labels.
    assert FewShotClassifier().fit(TEXTS, labels)._review.constant_score() == pytest.approx(2 * 2 / (9 + 6))


def test_it_survives_pickle_inference_mode_and_half_an_emoji(fitted):
    with torch.inference_mode():
        again = pickle.loads(pickle.dumps(FewShotClassifier().fit(TEXTS, LABELS)))
    np.testing.assert_allclose(again.predict_proba(NEW), fitted.predict_proba(NEW), atol=1e-5)
    assert fitted.predict(["Heavy snow \ud83d"]).tolist() == ["weather"]


def test_a_pickle_holds_no_example(fitted):
    content = pickle.dumps(fitted)
    assert not any(text.encode() in content for text in TEXTS)
    assert fitted._review is not None  # The classifier itself can still report.


def test_a_dictionary_of_columns_is_not_taken_for_texts(fitted):
    with pytest.raises(ValueError, match="not a whole dict"):
        fitted.predict({"text": NEW})


@pytest.mark.parametrize("missing", ["", " ", pd.NA])
def test_a_missing_label_is_no_class(missing):
    with pytest.raises(ValueError, match="text 8 has no label"):
        FewShotClassifier().fit(TEXTS, [*LABELS[:-1], missing])


def test_a_pickle_keeps_tuned_weights_and_refuses_a_changed_encoder(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "_load_once", pretrained._load_once.__wrapped__)  # No cache.
    tuned = FewShotClassifier(write_encoder(tmp_path / "a"), fine_tune=True).fit(TEXTS, LABELS)
    content = pickle.dumps(tuned)
    np.testing.assert_allclose(pickle.loads(content).predict_proba(NEW), tuned.predict_proba(NEW), atol=1e-6)
    (tmp_path / "a").rename(tmp_path / "old")
    write_encoder(tmp_path / "a", seed=1)
    with pytest.raises(UserError, match="has changed"):
        pickle.loads(content)


def test_an_indicator_matrix_goes_in_and_comes_out_and_serves_a_grid_search():
    texts = [*TEXTS, "Rain stopped the match"]
    matrix = pd.get_dummies([*LABELS, "sport"]).astype(int)[["weather", "sport", "cooking"]]
    matrix.loc[9, "weather"] = 1
    named = FewShotClassifier().fit(texts, matrix)
    assert named.classes_.tolist() == ["weather", "sport", "cooking"]
    np.testing.assert_array_equal(named.predict(texts), matrix)
    assert named.score(texts, matrix) == 1

    search = GridSearchCV(FewShotClassifier(), {"label_names": [True, False]}, cv=2, error_score="raise")
    search.fit(texts, matrix.to_numpy())
    np.testing.assert_array_equal(search.predict(texts), matrix)
    sparse = FewShotClassifier().fit(texts, csr_array(matrix.to_numpy()))
    assert sparse.predict(NEW).shape == (3, 3)


def test_a_column_of_labels_is_one_label_a_text():
    with pytest.warns(DataConversionWarning):
        classifier = FewShotClassifier().fit(TEXTS, pd.DataFrame({"label": LABELS}))
    assert classifier.predict(NEW).tolist() == ANSWERS
    tags = get_tags(classifier)
    assert tags.input_tags.string and tags.classifier_tags.multi_label and not tags.input_tags.two_d_array
