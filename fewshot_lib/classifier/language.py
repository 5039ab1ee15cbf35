"""Whether a text is in a language that an encoder cannot read."""

from collections.abc import Collection
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

# A few English words can look like any language. On the intent corpora's validation sets, none got this far.
_ODDS = 30
_ENOUGH_CHARACTERS = 1_000
_NO_LANGUAGE = "zxx"  # Numbers, addresses and the like.


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def foreign_language(text: str, known: Collection[str]) -> str | None:
    """The code of the text's language, if that is far likelier than every `known` one."""
    ranking = _identifier().rank(text[:_ENOUGH_CHARACTERS])
    language, probability = ranking[0]
    best_known = next(chance for code, chance in ranking if code in known or code == _NO_LANGUAGE)
    return language if probability > _ODDS * best_known else None
