"""Reading a deck's Markdown. `book/course/slides.md` describes the format."""

import base64
import html
import inspect
import mimetypes
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pygments
from IPython.display import HTML
from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.substitution import substitution_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from fewshot_lib.errors import UserError, check_choice

BLOCKS = ("notes", "answer", "columns", "column", "source")  # What may follow `:::`.


@dataclass(frozen=True)
class Deck:
    title: str
    slides: list[str]  # The HTML of each. The first is the title slide.


def read_deck(path: Path, values: Mapping[str, Any]) -> Deck:
    """The deck in a file, with each `{{ expression }}` worked out from `values`."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not in UTF-8; save it in that encoding") from error
    markdown = _markdown()
    tokens = markdown.parse(text)
    if not tokens or tokens[0].tag != "h1":
        raise UserError(f"{path} must start with the deck's title, as in `# My lecture`")
    for line, token in _with_lines(tokens):
        try:
            _complete(token, path.parent, values)
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from error
    starts = [place for place, token in enumerate(tokens) if _starts_slide(token)]
    slides = [tokens[start:end] for start, end in pairwise([*starts, len(tokens)])]
    return Deck(
        tokens[1].content, [markdown.renderer.render(slide, markdown.options, {}) for slide in slides]
    )


def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"highlight": _highlight, "typographer": True})
    markdown.enable(["table", "smartquotes"])
    markdown.use(dollarmath_plugin, allow_space=False, renderer=_formula)
    for block in BLOCKS:
        markdown.use(container_plugin, block)
    markdown.use(container_plugin, "unknown", validate=lambda name, marker: bool(name.strip()))
    return markdown.use(substitution_plugin)


def _formula(tex: str, options: dict[str, Any]) -> str:
    """In the brackets that MathJax looks for."""
    return rf"\[{html.escape(tex)}\]" if options["display_mode"] else rf"\({html.escape(tex)}\)"


def _highlight(code: str, language: str, attributes: str) -> str:
    """An empty answer leaves the code plain."""
    if language != "python":
        return ""
    return pygments.highlight(code, PythonLexer(), HtmlFormatter(nowrap=True, noclasses=True, style="vs"))


def _starts_slide(token: Token) -> bool:
    return token.type == "heading_open" and token.tag in ("h1", "h2")


def _with_lines(tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    """Every token, those within a paragraph too, with the number of its line."""
    line = 1
    for token in tokens:
        if token.map:
            line = token.map[0] + 1
        yield line, token
        for child in token.children or []:
            line += child.type in ("softbreak", "hardbreak")
            yield line, child


def _complete(token: Token, folder: Path, values: Mapping[str, Any]) -> None:
    """Fill in what Markdown alone cannot, in place."""
    if _starts_slide(token) and token.level > 0:
        raise UserError("this slide starts inside a block; close the block above it with `:::`")
    if token.type == "container_unknown_open":  # Else a misspelt block of notes would be shown to the room.
        check_choice("block", token.info.strip(), BLOCKS)
    elif token.type.startswith("container_notes"):
        token.tag = "aside"  # Where reveal.js looks for notes.
    elif token.type == "container_answer_open":
        token.attrSet("class", "fragment")  # It stays hidden until the next key.
    elif token.type.startswith("substitution"):
        token.content = _work_out(token.content, values)
        token.type = "html_block" if token.block else "html_inline"
    elif token.type == "image":
        token.attrs["src"] = _embedded(folder / unquote(str(token.attrs["src"])))


def _work_out(expression: str, values: Mapping[str, Any]) -> str:
    """As HTML. A figure is kept as it is, a float gets one decimal, and anything else is text."""
    try:
        language = SandboxedEnvironment(undefined=StrictUndefined)
        value = language.compile_expression(expression, undefined_to_none=False)(values)
        if inspect.isfunction(value):
            raise TypeError("it is a function; call it, with brackets")
        if isinstance(value, HTML):
            return str(value.data)
        return html.escape(f"{value:.1f}" if isinstance(value, float) else str(value))
    except Exception as error:  # An expression is the author's code, and may raise anything.
        cause = str(error).partition("\n")[0]
        raise UserError(f"`{' '.join(expression.split())}` failed: {cause}") from error


def _embedded(image: Path) -> str:
    """The picture itself as an address, so that the deck needs no other file."""
    kind, _ = mimetypes.guess_type(image.name)
    if not kind or not image.is_file():
        raise UserError(f"there is no picture at {image}; save it beside the deck, and name it from there")
    return f"data:{kind};base64,{base64.b64encode(image.read_bytes()).decode()}"
