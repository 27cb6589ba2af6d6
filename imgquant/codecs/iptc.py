"""Read and filter IPTC-IIM datasets, which files store directly or in a Photoshop image resource."""

import re
import struct
from collections.abc import Iterator

DATASET_HEADER = struct.Struct(">BBBH")  # The marker, the record number, the dataset number and the length.
DATASET_MARKER = 0x1C
EXTENDED_LENGTH_FLAG = 0x8000  # The other bits give the size of the length field that follows.
KEYWORDS_BY_DATASET = frozendict({(2, 80): "Author", (2, 116): "Copyright"})
STRUCTURAL_DATASETS = ((1, 90), (2, 0))  # The character set and the record version.
RESOURCE_PREFIX = b"8BIM\x04\x04"  # The signature and the identifier of the IPTC resource.


def parse_iptc(payload: bytes) -> dict[str, bytes]:
    """Return the author and the copyright by PNG keyword, with repeated datasets joined by semicolons."""
    values: dict[str, list[bytes]] = {}
    for dataset, value in _iterate_datasets(payload):
        if dataset in KEYWORDS_BY_DATASET and value.strip():
            values.setdefault(KEYWORDS_BY_DATASET[dataset], []).append(value)
    return {keyword: b"; ".join(texts) for keyword, texts in values.items()}


def filter_iptc(payload: bytes) -> bytes:
    """Return only the author and the copyright, in a resource if `payload` has one; empty if it has neither."""
    if not parse_iptc(payload):
        return b""
    datasets = b"".join(
        DATASET_HEADER.pack(DATASET_MARKER, *dataset, len(value)) + value
        for dataset, value in _iterate_datasets(payload)
        if (dataset in KEYWORDS_BY_DATASET or dataset in STRUCTURAL_DATASETS) and len(value) < EXTENDED_LENGTH_FLAG
    )
    if RESOURCE_PREFIX not in payload:
        return datasets
    empty_name = b"\0\0"
    return RESOURCE_PREFIX + empty_name + len(datasets).to_bytes(4) + datasets + bytes(len(datasets) % 2)


def _iterate_datasets(payload: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    """Yield the record and dataset numbers and the value of each dataset, up to the first damaged one."""
    offset = _find_first_dataset(payload)
    while offset + DATASET_HEADER.size <= len(payload) and payload[offset] == DATASET_MARKER:
        _, record, number, length = DATASET_HEADER.unpack_from(payload, offset)
        offset += DATASET_HEADER.size
        if length & EXTENDED_LENGTH_FLAG:
            length_end = offset + length - EXTENDED_LENGTH_FLAG
            length = int.from_bytes(payload[offset:length_end])
            offset = length_end
        yield (record, number), payload[offset : offset + length]
        offset += length


def _find_first_dataset(payload: bytes) -> int:
    """Return the offset of the IPTC resource's content, or 0 if there is no such resource."""
    match = re.search(RESOURCE_PREFIX + b"(.)", payload, re.DOTALL)
    if match is None:
        return 0
    name_length = match[1][0]
    name_padding = 1 - name_length % 2  # With its length byte, the name has an even size.
    return match.end() + name_length + name_padding + 4  # The content follows its 32-bit length.
