"""Corpora on which a classifier meets all the labels at once. Their parts split the texts, not the labels.

A part is `train`, `valid` or `test`. Run this module to print the manifest, which fixes every part.
"""

import csv
import json
from functools import cache
from importlib import resources

from fewshot_lib.data.download import fetch
from fewshot_lib.errors import UserError
from fewshot_lib.storage import digest

INTENTS = {"banking77": "Banking77", "clinc150": "CLINC150", "hwu64": "HWU64"}  # As in Zhang et al. (2021).
SETFIT = {
    "sst5": "SST-5",
    "cr": "CR",
    "emotion": "Emotion",
    "ag-news": "AG News",
    "counterfactual": "Counterfactual",
}
SIB_200 = {
    "eng_Latn": "English",
    "deu_Latn": "German",
    "fra_Latn": "French",
    "spa_Latn": "Spanish",
    "rus_Cyrl": "Russian",
    "arb_Arab": "Arabic",
    "hin_Deva": "Hindi",
    "zho_Hans": "Chinese",
}
HINT3 = {"curekart": "Curekart", "powerplay11": "Powerplay11", "sofmattress": "SOFMattress"}
NO_LABEL = "NO_NODES_DETECTED"  # HINT3's mark on a message that fits no label.

_MANIFEST = resources.files("fewshot_lib.data") / "manifests/fixed_labels/parts.json"
_STARS = ("very negative", "negative", "neutral", "positive", "very positive")
_NEWS = ("World", "Sports", "Business", "Sci/Tech")

type Rows = list[tuple[str, str]]  # A text and its label.


def read_part(corpus: str, part: str) -> tuple[list[str], list[str]]:
    """The texts and their labels. `_parts` lists each corpus's parts."""
    rows = _read(corpus, part)
    if _entry(rows) != json.loads(_MANIFEST.read_text("utf-8"))[corpus][part]:
        raise UserError(
            f"the texts of {corpus} differ from those its manifest was drawn from; get them again"
        )
    return [text for text, _ in rows], [label for _, label in rows]


def _parts(corpus: str) -> list[str]:
    if corpus in INTENTS:  # `train_5` has 5 examples a label. CLINC150's `oos` requests fit no label.
        return ["train", "train_5", "valid", "test", *["oos/valid", "oos/test"] * (corpus == "clinc150")]
    return ["train", "test"] if corpus in HINT3 else ["train", "valid", "test"]


def _entry(rows: Rows) -> dict[str, object]:
    return {"texts": len(rows), "hash": digest(rows)}


@cache
def _read(corpus: str, part: str) -> Rows:
    if corpus in INTENTS:
        folder = f"all-intents/{corpus.upper()}/{part}"
        return list(zip(_lines(f"{folder}/seq.in"), _lines(f"{folder}/label"), strict=True))
    if corpus in SIB_200:
        name = f"sib-200/{corpus}/{part.replace('valid', 'dev')}.tsv"
        return _columns(name, "text", "category", sep="\t", quoting=csv.QUOTE_NONE)
    if corpus in HINT3:
        return _columns(f"hint3/{part}/{corpus}_{part}.csv", "sentence", "label")
    match corpus:
        case "sst5":
            lines = _lines(f"sent-conv/stsa.fine.{part.replace('valid', 'dev')}")
            return [(line[2:], _STARS[int(line[0])]) for line in lines]
        case "cr":
            lines = _lines("sent-conv/custrev.all")
            return _dealt([(line[2:], ("negative", "positive")[int(line[0])]) for line in lines], part)
        case "emotion":
            return _columns(f"emotion/{part.replace('valid', 'val')}.txt", "text", "label_name", sep=";")
        case "ag-news":
            stories = csv.reader(_lines("ag-news/test.csv"))
            return _dealt(
                [(f"{title} {lead}", _NEWS[int(topic) - 1]) for topic, title, lead in stories], part
            )
        case "counterfactual":
            rows = _columns(f"counterfactual/EN_{part}.tsv", "sentence", "is_counterfactual", sep="\t")
            return [(text, ("not counterfactual", "counterfactual")[int(flag)]) for text, flag in rows]
    raise UserError(f"there is no corpus {corpus!r} with fixed labels")


def _lines(name: str) -> list[str]:
    return fetch(name).read_text("utf-8").splitlines()


def _columns(name: str, text: str, label: str, **form: object) -> Rows:
    import pandas as pd  # Listing the corpora should not wait for it.

    table = pd.read_csv(fetch(name), dtype=str, keep_default_na=False, **form)
    return list(zip(table[text], table[label], strict=True))


def _dealt(rows: Rows, part: str) -> Rows:
    """For a corpus that comes in one file: 1,000 texts to test on, 500 to validate on, and the rest."""
    distinct = {text: label for text, label in rows if text.strip()}
    shuffled = sorted(distinct.items(), key=lambda row: digest(row[0]))
    return {"test": shuffled[:1000], "valid": shuffled[1000:1500], "train": shuffled[1500:]}[part]


if __name__ == "__main__":
    corpora = INTENTS | SETFIT | SIB_200 | HINT3
    print(json.dumps({name: {part: _entry(_read(name, part)) for part in _parts(name)} for name in corpora}))
