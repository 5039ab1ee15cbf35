import numpy as np
import pytest
from toy import toy_corpus, toy_learner, toy_method

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import make_spec


@pytest.mark.parametrize("name", METHODS)
def test_every_number_among_the_settings_has_an_upper_limit(name):
    for setting, schema in type(METHODS[name].method).model_json_schema()["properties"].items():
        if schema.get("anyOf", [schema])[0]["type"] in ("integer", "number"):
            with pytest.raises(UserError, match=f"setting {setting} is .*less than"):
                make_spec(name, "reuters-single", Options(), settings={setting: 10**31})


def test_a_million_hidden_units_are_refused_in_one_line():
    with pytest.raises(UserError, match=r"^setting hidden is '1000000': .* 2048$"):
        make_spec("ataml-tcn-att", "minireuters", Options(), settings={"hidden": "1000000"})


@pytest.mark.parametrize(
    ("name", "given", "unread"),
    [
        ("knn", {}, {"svm_cost": 5, "smoothing": 5, "priors": True}),
        ("svm", {}, {"smoothing": 5, "neighbours": 3}),
        ("svm", {"priors": True}, {"smoothing": 5}),
        ("naive-bayes", {}, {"svm_cost": 5, "neighbours": 3}),
        ("protonet-untrained", {}, {"steps": 3, "rate": 1, "queries": 2}),
        ("maml-emb-att", {"steps": 1, "test_steps": 2}, {"hidden": 5, "encoder_rate": 1, "skip": True}),
        ("taml-tcn", {"steps": 1, "test_steps": 2}, {"attention_rate": 1, "meta_learn_attention": False}),
        ("sentence-meta", {"corpus_free": True}, {"metric": False, "shrinkage": 1, "steps": 3}),
    ],
)
def test_a_setting_that_moves_no_score_is_refused(vectors, name, given, unread):
    corpus = toy_corpus(True)
    [task] = sample_episodes(corpus.test, 3, 2, 1, n_query=2)
    methods = toy_method(name, vectors, **given), toy_method(name, vectors).model_copy(update=given | unread)
    before, after = (
        toy_learner(each, corpus).adapt(task.support).scores(task.query.texts) for each in methods
    )
    np.testing.assert_array_equal(before, after)
    make_spec(name, "minireuters", Options(), settings=given)
    for setting, value in unread.items():
        with pytest.raises(UserError, match=f"setting {setting} has no effect"):
            make_spec(name, "minireuters", Options(), settings=given | {setting: value})


def test_a_runs_own_settings_can_be_given_again():
    spec = make_spec("knn", "minireuters", Options())
    assert make_spec("knn", "minireuters", Options(), settings=spec.settings) == spec
