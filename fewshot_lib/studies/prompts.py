"""How well does a small language model learn from examples in its prompt, and what does it rely on?"""

from fewshot_lib.studies.tuning import Search

# The published prompts compute in 16 bits, which is three times as fast on a processor that has AMX.
PUBLISHED = {"arithmetic": "bfloat16"}
SEARCH = Search(
    "prompt",
    ("wording", "calibrate"),
    (("plain", False), ("plain", True), ("arrow", True), ("listed", True), ("question", True)),
    corpora=("clinc150-1", "huffpost-1"),
    episodes=5,
    fixed=PUBLISHED,
)
