import pytest


@pytest.fixture
def write(tmp_path):
    """Write a file with exactly these characters, and give its path."""

    def write(content, name="rows.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return write
