from datetime import date, datetime, time, timedelta

import pytest
from openpyxl.styles.numbers import BUILTIN_FORMATS

from fewshot_lib.user_files.number_formats import show

MOMENT = datetime(2025, 3, 4, 17, 5, 9)


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (12.0, "General", "12"),
        (0.1 + 0.2, "General", "0.3"),
        (12345678901234567890, "General", "12345678901234567890"),
        (0.07, "0%", "7%"),
        (0.12345, "0.00%", "12.35%"),
        (2.5, "0", "3"),
        (-0.004, "0.00", "0.00"),
        (123, "00000", "00123"),
        (42, '"T-"0000', "T-0042"),
        (1234567, "000-00-0000", "001-23-4567"),
        (-1234567.891, "#,##0.00", "-1,234,567.89"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (-5, "#,##0_);[Red](#,##0)", "(5)"),
        (-5, BUILTIN_FORMATS[44], "$(5.00)"),
        (0, BUILTIN_FORMATS[44], "$-"),
        (1.5, "0.0#", "1.5"),
        (1_250_000, '0.0,,"M"', "1.3M"),
        (9.999, "0.00E+00", "1.00E+01"),
        (0.5, "# ?/?", "0.5"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "5551234"),
        (MOMENT, "dd/mm/yyyy hh:mm", "04/03/2025 17:05"),
        (MOMENT, "m/d/yyyy;@", "3/4/2025"),
        (MOMENT, "d-mmm-yy", "4-Mar-25"),
        (MOMENT, r"[$-F800]dddd\,\ mmmm\ d", "Tuesday, March 4"),
        (MOMENT, "mm:ss", "05:09"),
        (MOMENT, BUILTIN_FORMATS[14], "2025-03-04"),
        (date(2025, 3, 4), 'yyyy"年"m"月"', "2025年3月"),
        (time(0, 30), "h:mm AM/PM", "12:30 AM"),
        (timedelta(days=1, minutes=90), "[h]:mm:ss", "25:30:00"),
    ],
)
def test_a_value_is_shown_as_its_format_says(value, code, shown):
    assert show(value, code) == shown


def test_every_standard_format_can_show_any_value():
    for code in BUILTIN_FORMATS.values():
        for value in (1, -1.5, 1e300, float("inf"), MOMENT):
            assert show(value, code)
