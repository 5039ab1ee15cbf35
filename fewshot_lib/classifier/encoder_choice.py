"""Which encoder suits some texts and their task. The rule was chosen on validation sets.

It never asks how well an encoder scores on the examples, since a few of them are too noisy for that.
"""

from collections import Counter
from collections.abc import Sequence

from fewshot_lib.classifier.language import foreign_language
from fewshot_lib.classifier.mail import newest_message
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, E5_ENCODER, LARGER_ENCODER, MULTILINGUAL_ENCODER

AUTO = "auto"
MANY_LABELS = 20  # From here on, labels are mostly fine topics or intents, and not kinds such as sentiment.
_SHARE_OF_A_LANGUAGE = 0.05  # Fewer foreign texts than this are strays.
_MOST_TEXTS = 2_000  # Of more, a part tells the language.
_ENGLISH = ("en",)
# From the model's card, with the close varieties that the identifier tells apart.
_MULTILINGUAL = tuple(
    "ar ary arz bg bs ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn "
    "mr ms my nl nn no pl pt ro ru sk sl sq sr sv th tr uk ur vi wuu yue zh".split()
)
_GOOD_AT = {
    DEFAULT_ENCODER: "English topics and intents",
    E5_ENCODER: f"English with fewer than {MANY_LABELS} labels, of any kind",
    MULTILINGUAL_ENCODER: "languages other than English",
}


def choose_encoder(texts: Sequence[str], fine_grained: bool) -> str:
    """`fine_grained` is true for many labels, for several a text, and for labels that are not known yet."""
    if _foreign_languages(texts, _ENGLISH):
        return MULTILINGUAL_ENCODER
    return DEFAULT_ENCODER if fine_grained else E5_ENCODER


def describe_choice(encoder: str) -> str:
    return f"chose the encoder {encoder}, for {_GOOD_AT[encoder]}; --encoder gives another"


def readable_languages(encoder: str, examples: Sequence[str]) -> tuple[str, ...] | None:
    """None for an encoder that we know nothing of.

    The multilingual one was pretrained on more languages than its card lists, so it may try the examples'.
    """
    if encoder == MULTILINGUAL_ENCODER:
        return (*_MULTILINGUAL, *_foreign_languages(examples, _MULTILINGUAL))
    return _ENGLISH if encoder in (DEFAULT_ENCODER, LARGER_ENCODER, E5_ENCODER) else None


def _foreign_languages(texts: Sequence[str], known: Sequence[str]) -> list[str]:
    """The other languages among some texts, unless they are strays."""
    sample = [newest_message(text) for text in texts[:: 1 + len(texts) // _MOST_TEXTS] if text.strip()]
    found = Counter(filter(None, (foreign_language(text, known) for text in sample)))
    if found.total() >= max(2, _SHARE_OF_A_LANGUAGE * len(sample)):
        return sorted(found)
    together = foreign_language(" ".join(text[:100] for text in sample), known)  # Single words say little.
    return [together] if together else []
