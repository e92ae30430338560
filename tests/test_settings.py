import pytest

from codir import InvalidInput
from codir.settings import Settings


def test_a_key_loses_the_line_break_of_the_file_that_it_came_from(monkeypatch):
    monkeypatch.setenv("CODIR_API_KEY", "s3cret\r\n")
    assert Settings.read().api_key.get_secret_value() == "s3cret"


def test_a_blank_key_is_refused_rather_than_taken_for_none():
    with pytest.raises(InvalidInput, match="CODIR_API_KEY"):
        Settings.read(api_key=" ")
