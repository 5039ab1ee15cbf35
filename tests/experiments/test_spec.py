import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options, checked
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.methods.ataml import Ataml


def spec(method="ataml-tcn-att", corpus="minireuters", settings=None, **options):
    return make_spec(method, corpus, Options(**options), settings=settings)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"scale": 0},
        {"vectors": "word2vec-sample"},
        {"corpus": "reuters-single"},
        {"settings": {"hidden": 9}},
    ],
)
def test_a_changed_setting_changes_both_keys(change):
    assert spec(**change).key() != spec().key()
    assert spec(**change).training_key() != spec().training_key()


def test_a_new_revision_changes_both_keys(monkeypatch):
    before = spec().key(), spec().training_key()
    monkeypatch.setattr(Ataml, "revision", Ataml.revision + 1)
    assert not {spec().key(), spec().training_key()} & set(before)


def test_what_a_method_does_not_use_changes_no_key():
    assert spec("svm", scale=0, vectors="word2vec-sample", jobs=7).key() == spec("svm").key()


@pytest.mark.parametrize("name", METHODS)
def test_a_spec_names_every_setting_of_its_method(name):
    assert (
        spec(name, corpus="reuters-single").settings.keys() == type(METHODS[name].method).model_fields.keys()
    )


def test_a_setting_that_is_none_is_built_as_none_whatever_its_default():
    assert (spec(settings={"train_tokens": None}).build().train_tokens, Ataml().train_tokens) == (None, 48)


def test_who_shares_a_training():
    def shared(first, second):
        assert first.key() != second.key()
        return first.training_key() == second.training_key()

    assert shared(spec(), spec(n_way=10, k_shot=5, episodes=7))
    assert not shared(spec(profile="full"), spec(profile="full", k_shot=5))
    assert not shared(spec("pretrained-tcn"), spec("pretrained-tcn", n_way=10))
    assert shared(spec("doc2vec-knn"), spec("doc2vec-svm"))
    assert shared(spec("ulmfit"), spec("ulmfit", "reuters-single"))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"method": "atamel"}, "unknown method 'atamel'; choose from .*ataml-tcn-att"),
        ({"corpus": "reuters"}, "unknown corpus 'reuters'; choose from minireuters"),
        ({"corpus": "minircv1-multi"}, "--rcv1 PATH"),
        ({"n_way": 16}, "15 meta-test labels; choose from 2 to 15"),
        ({"k_shot": 20}, "choose from 1 to 19"),
        ({"n_way": 10, "k_shot": 19}, "fewer ways or shots"),
        ({"vectors": "glove"}, "unknown vectors"),
        ({"settings": {"hiden": 3}}, "unknown setting 'hiden'; choose from .*hidden"),
        ({"settings": {"steps": "many"}}, "setting steps is 'many'"),
    ],
)
def test_a_mistake_names_its_cause_and_the_choices(wrong, message):
    with pytest.raises(UserError, match=message):
        spec(**wrong)


@pytest.mark.parametrize(
    "wrong",
    [
        {"k_shot": "[1,5]"},
        {"k_shot": 0},
        {"k_shot": True},
        {"seed": 1.5},
        {"fresh": "maybe"},
        {"scale": "nan"},
    ],
)
def test_an_ill_typed_parameter_is_refused(wrong):
    with pytest.raises(UserError, match=f"parameter {next(iter(wrong))} is"):
        checked(Options, wrong, "parameter")


def test_the_strings_that_papermill_passes_are_read():
    assert checked(Options, {"fresh": "false", "k_shot": "5"}, "parameter") == Options(k_shot=5)
