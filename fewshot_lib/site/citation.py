"""BibTeX for the page on how to cite, from CITATION.cff and the book's bibliography."""

import yaml
from pybtex.database import BibliographyData, Entry, parse_file

from fewshot_lib.site.launch import find_repository
from fewshot_lib.storage import site_source

_OPTIONAL_FIELDS = {"doi": "doi", "repository-code": "url", "url": "url"}  # CITATION.cff's names: BibTeX's.


def _author(author: dict[str, str]) -> str:
    if "name" in author:  # A group. The braces keep BibTeX from splitting it into given and family names.
        return f"{{{author['name']}}}"
    return f"{author['family-names']}, {author['given-names']}"


def book_entry() -> str:
    """Where CITATION.cff gives no date or address, it has the site's year, and the repository if known."""
    about = yaml.safe_load((site_source() / "CITATION.cff").read_bytes())
    fields = {
        "author": " and ".join(_author(author) for author in about["authors"]),
        "title": about["title"],
        "note": f"Software, version {about['version']}",
    }
    date = (
        about.get("date-released")
        or yaml.safe_load((site_source() / "_config.yml").read_bytes())["copyright"]
    )
    fields["year"] = str(date)[:4]
    if repository := find_repository(site_source()):
        fields["url"] = f"https://github.com/{repository}"
    fields |= {field: about[name] for name, field in _OPTIONAL_FIELDS.items() if name in about}
    return BibliographyData({"fewshot-book": Entry("misc", fields)}).to_string("bibtex")


def paper_entry(key: str) -> str:
    """An entry of `book/references.bib`."""
    bibliography = parse_file(site_source() / "book" / "references.bib")
    return BibliographyData({key: bibliography.entries[key]}).to_string("bibtex")
