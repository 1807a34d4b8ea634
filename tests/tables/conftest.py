import pytest

from shiftaudit.tables.readers import delimited, jsonl


@pytest.fixture
def small_parts(monkeypatch):
    """Text is cut every few hundred bytes, so that a short file has many parts."""
    monkeypatch.setattr(delimited, "_MAX_CHUNK_BYTES", 300)
    monkeypatch.setattr(jsonl, "_CHUNK_BYTES", 300)
