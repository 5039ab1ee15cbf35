"""The ways in which work ends early on purpose."""

from collections.abc import Collection


class UserError(Exception):
    """A mistake that the user can mend. Its message is one line: the cause, then the way out."""

    def _render_traceback_(self) -> list[str]:
        """Have a notebook show that line in place of a traceback."""
        return [f"Error: {self}"]


class Diverged(Exception):
    """A loss or a score stopped being a finite number."""


class BuildFailed(Exception):
    """A notebook or the article failed, jupyter-book warned, or a published record did not verify."""


def check_choice(kind: str, name: object, choices: Collection[object]) -> None:
    """Refuse a `name` that is not among the `choices`, and list them."""
    if name not in choices:
        raise UserError(f"unknown {kind} {name!r}; choose from {', '.join(map(str, choices))}")
