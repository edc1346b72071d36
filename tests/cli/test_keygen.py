import os
import stat

import pytest

from hubbub.sealing import Keyring
from tests.support.command import hubbub


@pytest.fixture
def keys(tmp_path):
    return tmp_path / "server.keys"


def keygen(keys, *options, status=0):
    result = hubbub("keygen", "--keys", keys, *options, status=status)
    return result.stderr if status else result.stdout.strip()


def test_keys_rotate_and_retire(keys):
    old, new = keygen(keys), keygen(keys)
    assert Keyring.load(keys).public_keys == [old, new]
    assert keygen(keys, "--show") == new
    keygen(keys, "--retire", old.upper())
    assert Keyring.load(keys).public_keys == [new]
    assert "does not hold that key" in keygen(keys, "--retire", old, status=1)
    assert "the only key" in keygen(keys, "--retire", new, status=1)
    assert list(keys.parent.iterdir()) == [keys]


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_only_its_owner_can_read_a_keyring(keys):
    keygen(keys)
    assert stat.S_IMODE(keys.stat().st_mode) == 0o600


@pytest.mark.parametrize("content", [b"", b"name = 'plan'", b"\xff\xfe", b'{"version": 2}'])
def test_another_file_is_not_overwritten(keys, content):
    keys.write_bytes(content)
    assert "not a keyring" in keygen(keys, status=1)
    assert keys.read_bytes() == content


def test_a_keyring_opens_after_an_editor_has_saved_it(keys):
    key = keygen(keys)
    keys.write_bytes(b"\xef\xbb\xbf" + keys.read_bytes().replace(b",", b",\r\n  "))
    assert keygen(keys, "--show") == key


def test_a_missing_folder_or_keyring_is_named(keys):
    assert "there is no folder" in keygen(keys / "below.keys", status=1)
    assert "makes a keyring" in keygen(keys, "--show", status=1)
