"""A number or a date as a spreadsheet shows it, given the cell's format code (ECMA-376, part 1, 18.8.31).

A code that is not covered here, such as a fraction or one with conditions, gives the plain value.
"""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from functools import lru_cache

type SheetValue = bool | int | float | datetime | date | time | timedelta

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|y+|m+|d+|h+|s+(?:\.0+)?|e[+-]0+|.', re.IGNORECASE | re.DOTALL
)
_DIGIT_PADDING = {"0": "0", "#": "", "?": ""}  # What each placeholder shows where the number has no digit.
# Excel shows its two standard date formats in the order of the reader's country. The file does not say which.
_ISO_INSTEAD = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
# openpyxl's copy of the standard accounting format has lost the semicolons between its sections.
_BROKEN_ACCOUNTING = r'_("$"* #,##0.00_)_("$"* \(#,##0.00\)_("$"* "-"??_)_(@_)'
_DAY_ZERO = datetime(1899, 12, 30)
_MONTHS = "January February March April May June July August September October November December".split()
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def show(value: SheetValue, code: str) -> str:
    """The text of a cell with this value and format code."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _show_number(value, _sections(code)).strip()
    return _show_moment(_as_datetime(value), _sections(_ISO_INSTEAD.get(code, code))[0]).strip()


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers and, if the code has them, for negative ones and for zero."""
    if code == _BROKEN_ACCOUNTING:
        code = code.replace(")_(", ");_(")
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """What a token shows when it stands for no part of the value."""
    if token.startswith('"'):
        return token.strip('"')
    if token.startswith("\\"):
        return token[1:]
    if token.startswith("[$"):  # A currency and a country, as in [$€-407].
        return token[2:-1].partition("-")[0]
    if token.startswith(("[", "_", "*")):  # A colour, or padding.
        return ""
    return token


def _show_number(value: int | float, sections: list[list[str]]) -> str:
    # A spreadsheet keeps 15 digits, so 0.1 + 0.2 is 0.3. An integer may be an id, and keeps them all.
    number = Decimal(value) if isinstance(value, int) else Decimal(f"{value:.15g}")
    plain = f"{number:f}"
    has_conditions = any(token.startswith(("[<", "[>", "[=")) for token in sections[0])
    if has_conditions or "/" in sections[0] or not number.is_finite():
        return plain

    tokens, sign = sections[0], "-" if number < 0 else ""
    if number < 0 and len(sections) > 1:
        tokens, sign = sections[1], ""  # That section writes its own sign or brackets.
    elif number == 0 and len(sections) > 2:
        tokens = sections[2]
    if not any(token in _DIGIT_PADDING for token in tokens):
        digits = plain.removeprefix("-")
        return sign + "".join(digits if t.lower() in ("general", "@") else _literal(t) for t in tokens)
    shown = _fill_digits(number.copy_abs().scaleb(2 * tokens.count("%")), tokens)
    rounds_to_zero = not re.search("[1-9]", shown)
    return shown if rounds_to_zero else sign + shown


def _fill_digits(number: Decimal, tokens: list[str]) -> str:
    """Put the digits of a number that is not negative into a section's placeholders."""
    shown = [_literal(token) for token in tokens]
    places = [i for i, token in enumerate(tokens) if token in _DIGIT_PADDING]
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole_places = [i for i in places if i < point]
    decimal_places = [i for i in places if i > point]

    grouped = False
    for i, token in enumerate(tokens):
        if token == "," and places[0] < i < places[-1]:
            shown[i], grouped = "", True
        elif token == "," and set(tokens[places[-1] + 1 : i + 1]) == {","}:  # It counts in thousands.
            shown[i], number = "", number.scaleb(-3)
        elif token.lower().startswith(("e+", "e-")):
            step = max(len(whole_places), 1)
            number = Context(step + len(decimal_places), ROUND_HALF_UP).plus(
                number
            )  # 9.999 becomes 1.00E+01.
            exponent = number.adjusted() // step * step if number else 0
            shown[i], number = f"E{exponent:+0{len(token) - 1}}", number.scaleb(-exponent)

    with localcontext(rounding=ROUND_HALF_UP):
        whole, _, decimals = f"{number:.{len(decimal_places)}f}".partition(".")
    whole, decimals = whole.lstrip("0"), decimals.rstrip("0")
    for k, i in enumerate(decimal_places):
        shown[i] = decimals[k : k + 1] or _DIGIT_PADDING[tokens[i]]

    # Digits go in from the right, and the first placeholder takes all that are left.
    digits = re.findall(r"\d,?", f"{int(whole):,}") if grouped and whole else list(whole)
    for i in reversed(whole_places):
        shown[i] = digits.pop() if digits else _DIGIT_PADDING[tokens[i]]
    first = whole_places[0] if whole_places else point
    shown[first] = "".join(digits) + shown[first]
    return "".join(shown)


def _as_datetime(value: datetime | date | time | timedelta) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, time):
        return datetime.combine(_DAY_ZERO, value)
    return _DAY_ZERO + value


def _show_moment(moment: datetime, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    if not any(code[0] in "ymdhs" or code[:2] in ("[h", "[m", "[s") for code in codes):
        return str(moment)
    if not any(code.startswith("s") and "." in code for code in codes):
        moment = (moment + timedelta(milliseconds=500)).replace(microsecond=0)

    shown = [_literal(token) for token in tokens]
    fields = [i for i, code in enumerate(codes) if re.fullmatch(r"[ymdhs]+(\.0+)?|\[[hms]+\]", code)]
    letters = [" ", *(codes[i].lstrip("[")[0] for i in fields), " "]
    for i, before, after in zip(fields, letters, letters[2:], strict=False):
        m_is_minutes = before == "h" or after == "s"
        shown[i] = _show_field(moment, codes[i], m_is_minutes, twelve_hours="am/pm" in codes)
    if "am/pm" in codes:
        shown[codes.index("am/pm")] = "AM" if moment.hour < 12 else "PM"
    return "".join(shown)


def _show_field(moment: datetime, code: str, m_is_minutes: bool, twelve_hours: bool) -> str:
    """One part of a date or time, such as `yyyy`, `mmm` or `[h]`."""
    letter, width = code[0], len(code)
    if letter == "[":  # A duration, which does not wrap around.
        seconds = {"h": 3600, "m": 60, "s": 1}[code[1]]
        return f"{(moment - _DAY_ZERO) // timedelta(seconds=seconds):0{width - 2}}"
    if letter == "y":
        return str(moment.year) if width > 2 else f"{moment.year % 100:02}"
    if letter == "s" and "." in code:
        return f"{moment.second + moment.microsecond / 1e6:0{width}.{code.count('0')}f}"
    if letter in "md" and width > 2:
        name = _MONTHS[moment.month - 1] if letter == "m" else _WEEKDAYS[moment.weekday()]
        return name[:3] if width == 3 else name
    numbers = {
        "d": moment.day,
        "m": moment.minute if m_is_minutes else moment.month,
        "h": (moment.hour % 12 or 12) if twelve_hours else moment.hour,
        "s": moment.second,
    }
    return f"{numbers[letter]:0{min(width, 2)}}"
