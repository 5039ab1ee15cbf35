"""Do our short cuts hold the meta-learners back? Trials on meta-validation that chose no setting."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import Difference, answer, shots
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import full_spec, published, published_gap, score_and_record
from fewshot_lib.studies.searches import Trial

AS_PUBLISHED = "as published"
CORPUS = "ministack-single"  # Here both meta-learners lose to a random start.


@dataclass(frozen=True)
class Suspect:
    """A row, and some named changes to its settings."""

    method: str
    changes: Mapping[str, Trial]
    k_shot: int
    episodes: int

    def run(self, change: str) -> Spec:
        sizes = {"k_shot": self.k_shot, "episodes": self.episodes}
        return full_spec(self.method, CORPUS, "validation", self.changes[change], **sizes)

    def gain(self, change: str) -> Difference:
        return published_gap(self.run(change), self.run(AS_PUBLISHED))

    def kept_step(self, change: str) -> int:
        return int(published(self.run(change)).facts["best_step"])

    def table(self) -> pd.DataFrame:
        rows: list[tuple] = []
        for change in self.changes:
            rows.append((change, CORPUS, "accuracy", *score_and_record(self.run(change))))
            rows.append((change, CORPUS, "step kept", str(self.kept_step(change)), None))
        title = f"{METHODS[self.method].label} at 5-way, {shots(self.k_shot)}, by how it is meta-trained"
        notes = f"On meta-validation, with 95% intervals over {self.episodes} episodes. Each row is one run."
        columns = "change corpus measure value record"
        return answer(rows, columns, title=title, notes=notes, afresh=records_command("tuning"))


_ALL_WORDS: Trial = {"train_tokens": None}
_ALL_STEPS: Trial = {"inner_steps": 40}
TRAINED_AS_TESTED = Suspect(
    "ataml-tcn-att",
    {AS_PUBLISHED: {}, "all words": _ALL_WORDS, "all steps": _ALL_STEPS, "both": _ALL_WORDS | _ALL_STEPS},
    k_shot=1,
    episodes=200,
)

# These are the two rates that won MAML's search with a skip.
_INNER: Trial = {"encoder_rate": 0.5}
_OUTER: Trial = {"rate": 5e-4}
MAMLS_RATES = Suspect(
    "maml-tcn-att",
    {AS_PUBLISHED: {}, "larger inner rate": _INNER, "smaller outer rate": _OUTER, "both": _INNER | _OUTER},
    k_shot=5,
    episodes=40,
)


def specs() -> list[Spec]:
    return [each.run(change) for each in (MAMLS_RATES, TRAINED_AS_TESTED) for change in each.changes]
