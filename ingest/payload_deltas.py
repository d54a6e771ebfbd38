"""Stores a version of a file as its difference from an earlier one, so the log grows by what changed."""

import zstandard

from lodemap.ingest.payloads import Payload

SMALLEST_DELTA = 400
"""A payload of fewer compressed bytes is stored whole."""
_LARGEST = 64 * 1024 * 1024
_RADIX = 4


class DeltaPayload(Payload, frozen=True):
    """Its `data` is a zstd frame that needs the content of `base` as its dictionary."""

    base: Payload | None = None
    """None if it is missing from the log."""
    generation: int = 0
    """How many versions have passed since one was stored whole. A base has a lower number."""

    def unpacked(self) -> bytes | None:
        earlier = self.base.unpacked() if self.base else None
        try:
            if earlier is None or not 0 <= zstandard.frame_content_size(self.data) <= _LARGEST:
                return None
            return zstandard.ZstdDecompressor(_dictionary(earlier)).decompress(
                self.data, allow_extra_data=False
            )
        except zstandard.ZstdError:
            return None

    def ancestors(self) -> list[Payload]:
        """Its base, that one's base, and so on."""
        if isinstance(self.base, DeltaPayload):
            return [self.base, *self.base.ancestors()]
        return [self.base] if self.base else []


def standalone(payload: Payload) -> Payload | None:
    """The same content in a frame that needs no base, or None if it is damaged."""
    content = payload.content()
    return None if content is None else Payload.of(content) if isinstance(payload, DeltaPayload) else payload


def next_delta(previous: Payload, payload: Payload) -> Payload:
    """The form in which to store the version that follows `previous`.

    These are skip-deltas: every 4th version is based on the one 4 before it, every 16th on the one 16 before,
    and so on. Reading version n thus takes at most 3 log4(n) steps, and no second whole copy is ever needed.
    """
    line = [previous, *previous.ancestors()] if isinstance(previous, DeltaPayload) else [previous]
    generation, step = _generation(previous) + 1, 1
    while generation % (step * _RADIX) == 0:
        step *= _RADIX
    base = next((each for each in line if _generation(each) <= generation - step), line[-1])
    return delta_against(base, payload, generation)


def delta_against(base: Payload, payload: Payload, generation: int) -> Payload:
    """A delta, if that is clearly smaller than the whole payload."""
    earlier, content = base.content(), payload.unpacked()
    if base.salt or not earlier or not content or len(earlier) + len(content) > _LARGEST:
        return payload
    # With its usual window and tables, zstd would see only the end of a large base.
    bits = max(16, (len(earlier) + len(content)).bit_length())
    settings = zstandard.ZstdCompressionParameters.from_level(
        3, window_log=bits, hash_log=bits - 3, chain_log=bits - 3
    )
    data = zstandard.ZstdCompressor(dict_data=_dictionary(earlier), compression_params=settings).compress(
        content
    )
    is_smaller = len(data) < 0.75 * len(payload.data)
    return DeltaPayload(payload.digest, data, b"", base, generation) if is_smaller else payload


def _generation(payload: Payload) -> int:
    return payload.generation if isinstance(payload, DeltaPayload) else 0


def _dictionary(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
