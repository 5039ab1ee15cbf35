"""A meta-learned start, which then adapts as the baselines do: with Adam, on all its weights.

The paper's rows differ in two things at once, where they start and how they adapt. These rows are the link.
Each has the start of a meta-learner, and the recipe of `baselines/finetune.py`.
Meta-training is unchanged, and still stops where the inner loop does best on meta-validation.
"""

from dataclasses import replace

from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.baselines.finetune import FineTuner, FineTuningSettings
from fewshot_lib.methods.maml import Maml
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Traits


def _traits_when_fine_tuned(meta_learner: type[Method]) -> Traits:
    budgets = meta_learner.traits.budgets
    return replace(
        meta_learner.traits,
        adaptation="slow",
        budgets=budgets | {"smoke": budgets["smoke"] | {"tune_steps": 5}},
        test_settings=tuple(FineTuningSettings.model_fields),
        trained_as=meta_learner.__name__,
    )


class FineTunedAtaml(Ataml, FineTuningSettings):
    """ATAML's start, fine-tuned."""

    traits = _traits_when_fine_tuned(Ataml)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return FineTuner(self, self, self.restore(checkpoint, context).network, context)


class FineTunedMaml(Maml, FineTuningSettings):
    """MAML's start, fine-tuned."""

    traits = _traits_when_fine_tuned(Maml)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return FineTuner(self, self, self.restore(checkpoint, context).network, context)
