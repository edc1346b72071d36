"""Sealing and opening. `cryptography` is an extra, so it is imported on first use."""

from functools import cache
from typing import TYPE_CHECKING

from hubbub.errors import HubbubError, PlanError
from hubbub.plan import Plan
from hubbub.plan.shuffle import PUBLIC_KEY_PREFIX, Shuffle
from hubbub.sealing.messages import LAYER_BYTES, SEALED_PATH, Labels, SealedEnvelope, key_id
from hubbub.wire import REPORTS_PATH, Envelope

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
    from cryptography.hazmat.primitives.hpke import Suite

# With the labels, this is HPKE's `info`: a layer opens only under the labels it was sealed with.
_CONTEXT = b"hubbub sealed report 1\n"


def require_sealing() -> None:
    """Fail now, not at the first report, where `cryptography` is missing or has no HPKE."""
    try:
        suite()
    except ImportError:
        raise HubbubError(
            "a shuffled metric needs an extra: pip install 'hubbub[shuffle]'"
        ) from None


def sealed_width(report_width: int, shuffle: Shuffle) -> int:
    return report_width + LAYER_BYTES * len(shuffle.route)


def upload_for(plan: Plan, envelope: Envelope) -> tuple[str, bytes]:
    """The path and body to post. Sealing is random, so keep the body for retries."""
    metric = plan.metrics[envelope.metric]
    if plan.shuffle is None or not metric.shuffled:
        return REPORTS_PATH, envelope.to_json()
    definitions = {definition.digest: definition for definition in metric.definitions.values()}
    # A report from before a plan edit has an unknown width, and is a device's only one.
    known = definitions.get(envelope.digest)
    width = known.randomizer.width if known else len(envelope.reports)
    return SEALED_PATH, seal(envelope, width, plan.shuffle).to_json()


def seal(envelope: Envelope, report_width: int, shuffle: Shuffle) -> SealedEnvelope:
    """Seal each report apart, from the collector's layer outwards."""
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

    encrypt = suite().encrypt
    layers = _split(envelope.reports, report_width)
    keys: list[str] = []
    for public_key in reversed(shuffle.route):
        keys = [key_id(public_key), *keys]
        labels = Labels(
            metric=envelope.metric,
            digest=envelope.digest,
            day=envelope.day,
            segment=envelope.segment,
            min_batch=shuffle.min_batch,
            keys=keys,
        )
        info = _CONTEXT + labels.canonical()
        raw = bytes.fromhex(public_key.removeprefix(PUBLIC_KEY_PREFIX))
        recipient = X25519PublicKey.from_public_bytes(raw)
        try:
            layers = [encrypt(layer, recipient, info) for layer in layers]
        except ValueError:
            raise PlanError(f"shuffle: {public_key} is no real key; run `hubbub keygen`") from None
    return SealedEnvelope(
        id=envelope.id, labels=labels, width=len(layers[0]), sealed=b"".join(layers)
    )


def open_layer(envelope: SealedEnvelope, key: "X25519PrivateKey") -> list[bytes]:
    """What lies under the outermost layer of each report. Unreadable ones are left out."""
    from cryptography.exceptions import InvalidTag

    decrypt = suite().decrypt
    info = _CONTEXT + envelope.labels.canonical()
    opened = []
    for layer in _split(envelope.sealed, envelope.width):
        try:
            opened.append(decrypt(layer, key, info))
        except InvalidTag:
            continue
    return opened


@cache
def suite() -> "Suite":
    from cryptography.hazmat.primitives import hpke

    return hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)


def _split(joined: bytes, width: int) -> list[bytes]:
    return [joined[start : start + width] for start in range(0, len(joined), width)]
