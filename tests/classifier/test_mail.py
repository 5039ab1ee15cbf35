import ast
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewshot_lib.classifier import mail
from fewshot_lib.classifier.mail import newest_message

NEW, OLD = "My parcel is late.", "I forgot my password."
GMAIL = "On Mon, 3 Mar 2025 at 10:02, Ann Lee <ann@example.org> wrote:"
HEADERS = "From: Ann Lee <ann@example.org>\nSent: Monday, March 3, 2025 10:02 AM\nTo: Help\nSubject: Login"
REPLIES = {
    "short": f"{NEW}\n\nOn Monday, Customer wrote:\n> {OLD}\n> It has expired.",
    "gmail": f"{NEW}\n\n{GMAIL}\n\n> {OLD}",
    "wrapped": f"{NEW}\n\n{GMAIL.replace('<', '<\n')}\n\n> {OLD}",
    "unmarked": f"{NEW}\n\n{GMAIL}\n{OLD}",
    "apple": f"{NEW}\n\nSent from my iPhone\n\n> On Mar 3, 2025, at 10:02, Ann wrote:\n> \n> {OLD}",
    "outlook": f"{NEW}\n\n{HEADERS}\n\n{OLD}",
    "outlook, with a rule": f"{NEW}\n\n{'_' * 32}\n{HEADERS}\n\n{OLD}",
    "old outlook": f"{NEW}\r\n\r\n-----Original Message-----\r\n{HEADERS}\r\n\r\n{OLD}",
    "bottom-posted": f"{GMAIL}\n> {OLD}\n\n{NEW}",
    "below a long quote": f"{GMAIL}\n" + f"> {OLD}\n" * 500 + f"\n{NEW}",
    "thread": f"{NEW}\n\n{GMAIL}\n> {OLD}\n>\n> {GMAIL}\n>> Hello",
    "german": f"{NEW}\n\nAm 03.03.2025 um 10:02 schrieb Ann Lee:\n> {OLD}",
    "german outlook": f"{NEW}\n\nVon: Ann Lee\nGesendet: Montag\nAn: Hilfe\nBetreff: Login\n\n{OLD}",
    "french": f"{NEW}\n\nLe 3 mars 2025 à 10:02, Ann Lee a écrit :\n> {OLD}",
    "spanish": f"{NEW}\n\nEl lun, 3 mar 2025 a las 10:02, Ann Lee escribió:\n> {OLD}",
    "russian": f"{NEW}\n\n3 марта 2025, в 10:02, Анна написал(а):\n> {OLD}",
    "italian": f"{NEW}\n\nIl giorno 3 mar 2025 Ann <ann@example.org> ha scritto:\n> Hi\n>\n> {OLD}",
    "signature": f"{NEW}\n-- \nBob Ray\nAccounts and billing",
    "sign-off": f"{NEW}\n\nKind regards,\nBob Ray\nBilling, Acme Ltd.\n\n{GMAIL}\n> {OLD}",
}
ORDINARY = [
    "",
    " \n ",
    "On Monday, Customer wrote:",
    "Great phone.\r\nThe battery lasts.\r\n\r\nThanks",
    "Thanks,\nbut it is still broken.",
    "Faults:\n- the lid\n- the cable\n--\n-5 degrees",
    "Discounts:\n> 5 items\n> 10 items\n> 20 items\nWhich applies?",
    "On page 5 the author wrote:\nBoil it for an hour.\nIs that right?",
    "Book a flight.\nFrom: London\nTo: Paris\nDate: 3 March\nA window seat.",
    f"Part one: oil\n{'_' * 32}\nPart two: gas",
    "Hello\nKind regards,\nBob\nPS the parcel is late",
    "Sent from my iPhone\n",
]


@pytest.mark.parametrize("name", REPLIES)
def test_the_newest_message_is_found_with_or_without_a_subject(name):
    assert newest_message(REPLIES[name]) == NEW
    assert newest_message(f"On my order\n\n{REPLIES[name]}") == f"On my order\n\n{NEW}"


@pytest.mark.parametrize("text", ORDINARY)
def test_other_text_is_unchanged(text):
    assert newest_message(text) == text


def test_answers_between_quotes_are_all_kept():
    assert newest_message(f"Hi\n\n{GMAIL}\n> Which?\nThe red one.\n> When?\nToday.") == (
        "Hi\n\nThe red one.\nToday."
    )


def test_a_line_with_a_colon_is_no_header():
    assert newest_message(f"Re: Card\n\nError: 51\n\n{HEADERS}\n\n{OLD}") == "Re: Card\n\nError: 51"
    assert newest_message(f"{HEADERS}\n\nError: 51\n{OLD}") == f"Login\n\nError: 51\n{OLD}"


def test_a_sentence_that_starts_like_the_line_below_it_is_kept():
    assert newest_message(f"On Friday it broke.\n{GMAIL}\n> {OLD}") == "On Friday it broke."


@pytest.mark.parametrize(
    ("start", "kept"),
    [
        ("", ""),
        ("Sent from my iPhone\n\n", ""),
        ("---------- Forwarded message ---------\n", ""),
        ("See below\n\nBegin forwarded message:\n\n", "See below\n\n"),
        ("FW: Login\n\n", "FW: Login\n\n"),
    ],
)
def test_a_forward_keeps_the_newest_message_inside_it(start, kept):
    assert newest_message(f"{start}{HEADERS}\n\n{OLD}\n\n{GMAIL}\n> Hello") == f"{kept}Login\n\n{OLD}"


@given(st.lists(st.sampled_from([GMAIL, HEADERS, NEW, ">", "> a", "", "-- ", "_" * 32, "Best regards"])))
def test_a_text_never_becomes_empty(lines):
    text = "\n".join(lines)
    assert newest_message(text).strip() or not text.strip()


@pytest.mark.parametrize(
    "unit", ["a: b\n", "\n", "> a\n", f"{GMAIL}\n", f"{HEADERS}\n\na\n", "Am x schrieb "]
)
def test_a_long_text_takes_a_moment(unit):
    start = time.process_time()
    assert newest_message("Note:\n" + unit * (1_000_000 // len(unit)))
    assert time.process_time() - start < 2


def test_it_can_be_copied_by_itself():
    nodes = list(ast.walk(ast.parse(Path(mail.__file__).read_text("utf-8"))))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    assert imported - sys.stdlib_module_names == {"quotequail"}
