import emoji
import pytest

from hubbub.kinds.emoji import EMOJI_VERSIONS, Emoji


@pytest.mark.parametrize("version", EMOJI_VERSIONS)
def test_every_emoji_of_a_release_has_a_label_and_no_later_one_does(version):
    kind = Emoji(emoji_version=version)
    released = {
        text
        for text, data in emoji.EMOJI_DATA.items()
        if data["E"] <= float(version) and data["status"] != emoji.STATUS["component"]
    }
    assert [text for text in released if kind.canonical(text) is None] == []
    assert set(kind.labels) <= set(emoji.EMOJI_DATA)
    assert ("🫠" in kind.labels) == (float(version) >= 14)


def test_a_later_release_only_appends():
    lists = [Emoji(emoji_version=version).labels for version in EMOJI_VERSIONS]
    assert all(lists[-1][: len(labels)] == labels for labels in lists)
