import json

import numpy as np
import pytest
from scipy import stats

from fewshot_lib.experiments.records import published_dir, published_files
from fewshot_lib.studies.results import results


@pytest.fixture(scope="module")
def scores():
    return results()


def test_every_published_score_has_one_row_that_its_columns_identify(scores):
    records = [json.loads(path.read_bytes()) for path in published_files()]
    scored = [record for record in records if record["spec"]["study"] in ("scores", "validation")]
    assert len(scores) == sum(len(record["result"]) for record in scored)
    assert not scores.drop(columns=["mean", "ci95", "record"]).duplicated().any()
    assert not scores.isna().any(axis=None)


def test_a_row_has_the_mean_and_the_interval_of_its_record(scores):
    varying = scores[scores.ci95 > 0]  # SciPy has no interval of width zero.
    for row in varying.sample(20, random_state=0).itertuples():
        values = json.loads((published_dir() / row.record).read_bytes())["result"][row.metric]
        low, high = stats.t.interval(0.95, len(values) - 1, np.mean(values), stats.sem(values))
        assert (row.mean - row.ci95, row.mean + row.ci95, row.episodes) == pytest.approx(
            (low, high, len(values))
        )


def test_changed_settings_tell_the_three_readings_apart(scores):
    rows = scores.query("method == 'ataml-tcn-att' and corpus == 'minireuters-2' and metric == 'micro_f1'")
    as_drawn, as_printed, with_skip = rows.query("k_shot == 1").changed
    assert as_drawn == ""
    assert "scale=0" in as_printed
    assert "skip=True" in with_skip


def test_without_records_it_is_empty_but_has_its_columns(scores, published):
    assert results().empty
    assert list(results().columns) == list(scores.columns)
