import pytest

from hubbub_store.serving.tokens import presents


@pytest.mark.parametrize(
    ("header", "token", "expected"),
    [
        ("bearer  s3cret", "s3cret", True),
        ("Bearer s3cret", "s3cret\n", True),
        ("Bearer s3cre", "s3cret", False),
        ("Bearer ", "\n", False),
        ("Basic Og==", " ", False),
    ],
)
def test_spaces_around_a_token_do_not_matter_but_a_blank_one_admits_nobody(header, token, expected):
    assert presents(header, token) is expected
