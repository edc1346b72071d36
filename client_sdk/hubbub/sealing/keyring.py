"""A server's private keys: the newest, and older ones that apps in the field still seal to."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, ValidationError

from hubbub.errors import FileError, HubbubError
from hubbub.plan.shuffle import PUBLIC_KEY_PREFIX
from hubbub.sealing.messages import key_id
from hubbub.wire import Base64, Message

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

# Room for thousands of keys.
MAX_KEYRING_BYTES = 1 << 20


class _KeyringFile(Message):
    version: Literal[1]
    # Raw X25519 keys, oldest first.
    private_keys: list[Annotated[Base64, Field(min_length=32, max_length=32)]] = Field(min_length=1)


class Keyring:
    def __init__(self, keys: Iterable["X25519PrivateKey"]) -> None:
        self._by_public_key = {
            PUBLIC_KEY_PREFIX + key.public_key().public_bytes_raw().hex(): key for key in keys
        }
        self._by_id = {key_id(public): key for public, key in self._by_public_key.items()}

    @classmethod
    def load(cls, path: Path) -> Self:
        from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

        try:
            with path.open("rb") as file:
                text = file.read(MAX_KEYRING_BYTES).decode("utf-8-sig")
            stored = _KeyringFile.from_json(text)
        except OSError as error:
            raise FileError(f"{path}: {error.strerror}; `hubbub keygen` makes a keyring") from None
        except (ValidationError, UnicodeDecodeError):
            raise FileError(
                f"{path}: not a keyring that this release of `hubbub keygen` could have written"
            ) from None
        return cls(map(X25519PrivateKey.from_private_bytes, stored.private_keys))

    @classmethod
    def add_key(cls, path: Path) -> str:
        """Make the keyring, or add a key to it. Returns the new public key."""
        from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

        older = cls.load(path)._by_public_key.values() if path.exists() else ()
        keyring = cls([*older, X25519PrivateKey.generate()])
        keyring._save(path)
        return keyring.public_keys[-1]

    @classmethod
    def retire_key(cls, path: Path, public_key: str) -> None:
        keys = cls.load(path)._by_public_key
        if keys.pop(public_key.strip().lower(), None) is None:
            raise HubbubError(f"{path} does not hold that key; it holds {', '.join(keys)}")
        if not keys:
            raise HubbubError(f"that is the only key in {path}; add its successor first")
        cls(keys.values())._save(path)

    @property
    def public_keys(self) -> list[str]:
        """Oldest first."""
        return list(self._by_public_key)

    def find(self, identifier: str) -> "X25519PrivateKey | None":
        return self._by_id.get(identifier)

    def _save(self, path: Path) -> None:
        raw = [key.private_bytes_raw() for key in self._by_public_key.values()]
        path = path.resolve()
        if not path.parent.is_dir():
            raise FileError(f"{path}: there is no folder {path.parent}")
        # Readable by its owner alone, and swapped in whole: a crash cannot lose the older keys.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(_KeyringFile(version=1, private_keys=raw).to_json() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
