import numpy as np
import pytest

from fewshot_lib.studies import own_labels


def test_each_recorded_accuracy_and_calibration_error_follows_from_its_bins():
    record = own_labels.benchmark()
    studies = [*record["default"].values(), *record["frozen"].values(), record["longer_texts"]["reuters"]]
    for study in studies:
        counts, promised, delivered = np.array(study["reliability"]).T
        assert counts.sum() == study["texts"]
        assert study["accuracy"] == pytest.approx(100 * counts @ delivered / counts.sum(), abs=0.02)
        error = 100 * counts @ abs(promised - delivered) / counts.sum()
        assert study["calibration_error"] == pytest.approx(error, abs=0.02)


def test_a_target_that_is_missed_by_a_hair_is_missed(monkeypatch):
    record = own_labels.benchmark()
    for corpus, accuracy in zip(own_labels.INTENTS, (83.59, 90.3, 99), strict=True):
        record["default"][corpus]["accuracy"] = accuracy
    monkeypatch.setattr(own_labels, "benchmark", lambda: record)
    assert own_labels.targets().met[:3].tolist() == [False, True, True]
