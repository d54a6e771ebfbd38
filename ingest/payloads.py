"""Compressed content, named by its digest. Workers import this without the log's database."""

import hashlib
import os
import threading

import zstandard
from msgspec import Struct

SALT_BYTES = 16


class _Codecs(threading.local):
    """A zstd context is worth keeping, but cannot be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=3)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


class Payload(Struct, frozen=True, array_like=True):
    digest: str
    """SHA-256 of the salt and then the content, in hexadecimal."""
    data: bytes
    """The content, as one zstd frame."""
    salt: bytes = b""

    @classmethod
    def of(cls, content: bytes) -> "Payload":
        """Bulk content: equal bytes are stored once."""
        return cls(hashlib.sha256(content).hexdigest(), _codecs.compressor.compress(content))

    @classmethod
    def salted(cls, content: bytes, salt: bytes = b"") -> "Payload":
        """People's text: once it is erased with its salt, the digest cannot confirm a guess at it."""
        salt = salt or os.urandom(SALT_BYTES)
        return cls(hashlib.sha256(salt + content).hexdigest(), _codecs.compressor.compress(content), salt)

    def content(self) -> bytes | None:
        """What was stored, or None if the data no longer matches the digest."""
        content = self.unpacked()
        is_sound = content is not None and hashlib.sha256(self.salt + content).hexdigest() == self.digest
        return content if is_sound else None

    def unpacked(self) -> bytes | None:
        """The data decompressed, without a check of the digest."""
        # Streaming never trusts the size that a damaged header claims.
        stream = _codecs.decompressor.decompressobj()
        try:
            content = stream.decompress(self.data)
        except zstandard.ZstdError:
            return None
        return content if stream.eof and not stream.unused_data else None
