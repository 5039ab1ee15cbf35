"""An e-mail's newest message, without the older ones that it quotes and without its signature.

quotequail finds where an older message starts. Every text comes through here, mail or not, so a find counts
only where ordinary prose would not give it. Exported classifiers carry a copy of this file, so it imports
nothing of ours.
"""

import re

from quotequail import unwrap

# An older message is looked for only so far down: quotequail's time grows with the square of what it reads.
_HEAD_LINES = 200
_HEAD_CHARACTERS = 20_000
_MOST_LAYERS = 4  # Of forwards inside forwards.
_SIGNATURE_CHARACTERS = 1_000

_ADDRESS_OR_TIME = re.compile(r"\w@\w|\d:\d\d")
# quotequail would take a sentence above "On Monday, Ann wrote:" for the first half of that line.
_SAME_OPENING_TWICE = re.compile(r"^((On|Am|Le|El|Em|Op|Den) .*\n)(?=\2 )", re.MULTILINE)
_LIKE_A_HEADER = re.compile(r"[-\w ]+: *\S")
# To quotequail, Outlook's replies are forwards too. A true one says so in its subject or its dividing line.
_FORWARD_SUBJECT = re.compile(r"(?:fwd?|wg|tr|rv):", re.IGNORECASE)
_FORWARD_LINE = re.compile(
    "forwarded|weitergeleitet|réexpédié|transféré|reenviado|doorgestuurd|vidarebefordrat|пересылаем",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(
    r"""\n(?:
        --[ ] (?: \n.* ){1,10}  # The standard divider (RFC 3676), whose space sets it apart from a rule.
      | (?: Sent[ ]from[ ]my | Get[ ]Outlook[ ]for ) (?: [ ]\w+ ){1,3}
      | (?i: (?:best|kind|warm)[ ]regards | mit[ ]freundlichen[ ]grüßen | cordialement | atentamente ) ,?[ ]*
        (?: \n (?! P\.?S\b ) .{0,60} (?<! [?!] ) (?<! [a-z]{4}\. ) ){1,8}  # Names and numbers, no sentence.
    )\Z""",
    re.VERBOSE,
)


def newest_message(text: str) -> str:
    """What the last writer wrote, above, between or below the quotes. Other text comes back as it is.

    A forward is about what it forwards, so that is kept too. So is a quote with nothing beside it.
    """
    if "\n" not in text:
        return text
    plain = text.replace("\r\n", "\n")
    newest = _newest(plain, _MOST_LAYERS)
    return newest if newest.strip() and newest != plain else text


def _newest(text: str, layers: int) -> str:
    head, tail = _head_and_tail(text)
    head = _SAME_OPENING_TWICE.sub("\\1\n", head)
    found = unwrap(head) if layers and ":" in head else None
    if not found:
        return _unsigned(text)
    above = found.get("text_top", "")
    divider, _, after_divider = head.lstrip().removeprefix(above).lstrip().partition("\n")
    if found["type"] == "quote":
        # "Ann <ann@example.org> wrote:" in a language that quotequail lacks. With no address, it is Markdown.
        above, _, divider = above.rpartition("\n")
        is_mail = divider.endswith(":") and "@" in divider
    elif found["type"] == "reply":
        is_mail = _opens_a_reply(divider, after_divider)
    else:
        is_mail = _has_mail_headers(found)
    if not is_mail:
        return _unsigned(text)

    older, below = found.get("text", ""), found.get("text_bottom", "")
    if found["type"] == "forward" and found.get("from"):
        above, older = _around_headers(head, found["from"], above, older)
    if below or head.rstrip().rpartition("\n")[2].startswith(">"):  # The quote is marked, so it has an end.
        below = _without_quotes(_newest(below + tail, layers - 1))
    else:
        older += tail
    own = [_unsigned(above), _unsigned(below)]
    is_forward = _FORWARD_SUBJECT.match(above) or _FORWARD_LINE.search(divider)
    if is_forward or not any(own):
        own += [found.get("subject", ""), _newest(older, layers - 1)]
    return "\n\n".join(part.strip() for part in own if part.strip())


def _around_headers(head: str, sender: str, above: str, older: str) -> tuple[str, str]:
    """quotequail takes `Re: Login` or `Error: 404` for a header, even across an empty line. Undo that."""
    before, _, after = head.lstrip().removeprefix(above).partition(sender)
    lost = before.rpartition("\n\n")[0].strip()
    if after and _LIKE_A_HEADER.match(lost):
        above = f"{above}\n\n{lost}".strip()
    body = after.partition("\n\n")[2].strip()
    return above, body if _LIKE_A_HEADER.match(body) and body.endswith(older) else older


def _head_and_tail(text: str) -> tuple[str, str]:
    """Cut a long text at the end of a line."""
    lines = text[:_HEAD_CHARACTERS].split("\n")
    if len(text) > _HEAD_CHARACTERS:
        lines.pop()
    head = "\n".join(lines[:_HEAD_LINES])
    return head, text[len(head) :]


def _opens_a_reply(line: str, following: str) -> bool:
    """Prose has "On page 5 she wrote:" too. Mail gives an address or a time, or marks its quote."""
    first_lines = following.lstrip().split("\n", 3)[:3]  # The line may be wrapped.
    is_wrapped = not line.rstrip().endswith(":")
    whole_line = line + first_lines[0] if is_wrapped else line
    return bool(_ADDRESS_OR_TIME.search(whole_line)) or any(each.startswith(">") for each in first_lines)


def _has_mail_headers(found: dict[str, str]) -> bool:
    """A form may have `From: London`, `To: Paris` and a date, but has no address or subject beside them."""
    return "@" in found.get("from", "") or {"from", "date", "subject"} <= found.keys()


def _without_quotes(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not line.startswith(">")).strip()


def _unsigned(text: str) -> str:
    """A text without its signature. One that is nothing else, such as `Sent from my phone`, becomes empty."""
    lines = "\n" + text.rstrip()
    signature = _SIGNATURE.search(lines, max(len(lines) - _SIGNATURE_CHARACTERS, 0))
    return lines[: signature.start()].strip() if signature else text
