"""The commands under a table or a figure: one repeats it, and one trains its runs afresh.

Most are repeated by executing their notebook. A notebook does not know its own name, so a drawing only
leaves a place for its commands, and the build of the site fills that in.
"""

import re
from html import escape, unescape

_PLACE = re.compile(r'<div class="repeat" data-of="(\w+)" data-afresh="([^"]*)"></div>')


def commands_as_html(what: str, command: str, afresh: str, folded: bool = True) -> str:
    """`what` is "table" or "figure". `afresh` is empty if there is nothing to train."""
    rows = f'<dt>As shown:</dt><dd><code class="again">{escape(command)}</code></dd>'
    if afresh:
        rows += f'<dt>From scratch:</dt><dd><code class="afresh">{escape(afresh)}</code></dd>'
    start = '<details class="repeat">' if folded else '<details class="repeat" open>'
    return f"{start}<summary>Repeat this {what}</summary><dl>{rows}</dl></details>"


def place_for_commands(what: str, afresh: str = "") -> str:
    """`afresh` is the command that makes the data again, where the chapter's parameter `fresh` does not."""
    return f'<div class="repeat" data-of="{what}" data-afresh="{escape(afresh)}"></div>'


def fill_in_commands(page: str, command: str) -> str:
    """Fill each place in a page, given the papermill command that executes its notebook."""

    def commands(place: re.Match[str]) -> str:
        what, remake = place[1], unescape(place[2])
        afresh = f"{remake} && {command}" if remake else f"{command} -p fresh True"
        return commands_as_html(what, command, afresh)

    return _PLACE.sub(commands, page)
