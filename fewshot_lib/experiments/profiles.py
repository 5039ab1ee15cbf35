"""The three sizes of the book. Each method keeps its own training budgets, in `Traits.budgets`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    about: str
    episodes: dict[str, int]  # By `Traits.adaptation`.
    published: bool = False  # Trains for each setting, uses every corpus, and draws verdicts.


PROFILES = {
    "smoke": Profile("tiny budgets, to test that everything runs", {"fast": 4, "slow": 2, "slowest": 2}),
    "quick": Profile(
        "trains every row on a small budget, on Reuters", {"fast": 100, "slow": 12, "slowest": 5}
    ),
    "full": Profile(
        "the ATAML paper's protocol; reads the recorded runs and trains what is missing",
        {"fast": 600, "slow": 60, "slowest": 30},
        published=True,
    ),
}
