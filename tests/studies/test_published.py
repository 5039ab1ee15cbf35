import pytest

from fewshot_lib.errors import Diverged, UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import write_record
from fewshot_lib.experiments.single_run import run
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.studies.published import measured


def test_evidence_is_never_trained_taken_from_the_users_cache_or_made_up(cache, published):
    spec = make_spec("constant", "minireuters", Options(profile="smoke"))
    own = run(spec)
    with pytest.raises(UserError, match="make records"):
        measured([spec])
    write_record(own.model_copy(update={"result": {"first": [1], "second": [2]}}), published)
    assert (measured([spec]), measured([spec], "second")) == ([[1]], [[2]])
    write_record(own.model_copy(update={"result": {}, "diverged": "the loss"}), published)
    with pytest.raises(Diverged):
        measured([spec])
