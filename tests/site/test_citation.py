import pytest
import yaml
from pybtex.database import parse_file, parse_string

from fewshot_lib.site import citation
from fewshot_lib.storage import site_source


def entry_of(bibtex):
    [entry] = parse_string(bibtex, "bibtex").entries.values()
    return entry


@pytest.fixture
def cite(tmp_path, monkeypatch):
    """The entry that a CITATION.cff with some more fields gives."""
    monkeypatch.setattr(citation, "site_source", lambda: tmp_path)
    monkeypatch.delenv("FEWSHOT_REPOSITORY", raising=False)
    (tmp_path / "_config.yml").write_text('copyright: "2029"')

    def entry(more):
        about = {"title": "A book", "version": "2.0", "authors": [{"name": "The A and B team"}]}
        (tmp_path / "CITATION.cff").write_text(yaml.safe_dump(about | more))
        return entry_of(citation.book_entry())

    return entry


def test_the_books_entry_is_that_of_citation_cff():
    about = yaml.safe_load((site_source() / "CITATION.cff").read_bytes())
    fields = entry_of(citation.book_entry()).fields
    assert fields["title"] == about["title"]
    assert about["version"] in fields["note"]


def test_nothing_is_invented_and_a_group_stays_one_author(cite):
    entry = cite({})
    assert set(entry.fields) == {"title", "note", "year"} and entry.fields["year"] == "2029"
    assert [author.last_names for author in entry.persons["author"]] == [["{The A and B team}"]]


def test_a_known_repository_is_the_address(cite, monkeypatch):
    monkeypatch.setenv("FEWSHOT_REPOSITORY", "https://github.com/some-one/book")
    assert cite({}).fields["url"] == "https://github.com/some-one/book"


def test_a_date_a_doi_an_address_and_a_person_are_used_where_given(cite):
    person = {"family-names": "Family Name", "given-names": "Given"}
    more = {"date-released": "2030-01-02", "doi": "10.0/x", "url": "https://example.org", "authors": [person]}
    entry = cite(more)
    assert [entry.fields[name] for name in ("year", "doi", "url")] == [
        "2030",
        "10.0/x",
        "https://example.org",
    ]
    assert [str(author) for author in entry.persons["author"]] == ["Family Name, Given"]


@pytest.mark.parametrize("key", ["jiang2018", "elouardi"])
def test_a_papers_entry_is_the_bibliographys(key):
    assert (
        entry_of(citation.paper_entry(key)) == parse_file(site_source() / "book/references.bib").entries[key]
    )
