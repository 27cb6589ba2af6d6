"""Read, write and filter the ancillary chunks of a PNG."""

import re
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from imgquant.codecs.interface import EmbeddedMetadata
from imgquant.codecs.payloads import (
    GAIN_MAP_DESCRIPTION,
    Payload,
    build_unknown_payload,
    find_trailer_payloads,
    is_padding,
)
from imgquant.codecs.png.chunks import (
    PHYSICAL_DIMENSIONS,
    TEXT_CHUNK_KINDS,
    UNIT_METER,
    XMP_KEYWORD,
    Chunk,
    build_text_chunk,
    inflate_payload,
    join_chunks,
    parse_text_chunk,
    split_chunks,
    split_file,
)
from imgquant.core.image import QUALITY_TAG_PREFIX, Metadata
lazy from imgquant.codecs.exif import build_exif, filter_exif
lazy from imgquant.codecs.iptc import filter_iptc
lazy from imgquant.codecs.profiles import are_code_points_unspecified, build_code_point_profile, build_gamma_profile
lazy from imgquant.codecs.resolution import convert_to_dpi, convert_to_pixels_per_meter
lazy from imgquant.codecs.xmp import build_xmp, filter_xmp

RENDERING_CHUNK_KINDS = frozenset(
    b"IHDR PLTE tRNS IDAT IEND acTL fcTL fdAT iCCP sRGB gAMA cHRM cICP mDCV cLLI sBIT pHYs bKGD sTER".split()
)
# The private chunks of Fireworks, Android's nine-patch images and ZDoom.
EDITOR_CHUNK_KINDS = frozenset(b"mkBF mkBS mkBT mkTS prVW npTc npLb npOl grAb".split())
# The registered chunks that describe the image or suggest a palette, and the hints of ImageMagick, Apple and Office.
REMOVABLE_CHUNK_KINDS = frozenset(
    b"tEXt zTXt iTXt eXIf exIf zxIf tIME hIST sPLT oFFs pCAL sCAL gIFg gIFx dSIG caBX mDCv cLLi "
    b"vpAg caNv orNT iDOT msOG cmPP cmOD cpIp".split()
)
GAIN_MAP_CHUNK_KINDS = (b"gmAP", b"gdAT")
ATTRIBUTION_KEYWORDS = ("author", "copyright", "license", "licence")
DESCRIPTIVE_KEYWORDS = ("Title", "Description", "Comment", "Source", XMP_KEYWORD)
DOCUMENT_KEYWORD_PATTERN = r"(?i)^mx|excalidraw|plantuml|mermaid"
DOCUMENT_TEXT_PATTERN = r"\s*([<{]|%3C|@start)"  # XML, JSON, URL-encoded XML or PlantUML.
# ImageMagick and exiv2 store these blocks in text chunks, in hexadecimal.
RAW_EXIF_KEYWORDS = (b"Raw profile type exif\0", b"Raw profile type APP1\0")
RAW_IPTC_KEYWORDS = (b"Raw profile type iptc\0", b"Raw profile type 8bim\0")
FIXED_POINT_SCALE = 100_000  # Of the values in gAMA and cHRM.
PROFILE_HEADER = b"icc\0\0"  # A profile name, and the compression method.
INVALID_PROFILE = b"unreadable"  # Stands for a profile that does not inflate, so that the user gets a note.

type ChunkBodies = Mapping[bytes, bytes | memoryview]  # The body of the first chunk of each kind.


def read_metadata(chunks: list[Chunk]) -> EmbeddedMetadata:
    """Collect the metadata blocks, whether they precede or follow the pixels."""
    texts = {}
    exif = None
    iptc = b""
    dpi = None
    is_after_pixels = False
    is_orientation_ignored = False
    for chunk in chunks:
        if chunk.kind == b"IDAT":
            is_after_pixels = True
        elif chunk.kind in TEXT_CHUNK_KINDS:
            keyword, text = parse_text_chunk(chunk)
            texts[_normalize_keyword(keyword)] = text
            iptc += _extract_raw_profile(chunk, RAW_IPTC_KEYWORDS)
        elif chunk.kind == b"pHYs" and chunk.body[8:] == bytes([UNIT_METER]):
            dpi = convert_to_dpi(struct.unpack(">II", chunk.body[:8]))
        payload = _extract_exif(chunk)
        if payload:
            exif = payload
            is_orientation_ignored = is_after_pixels or chunk.kind != b"eXIf"
    xmp = texts.pop(XMP_KEYWORD, None)
    return EmbeddedMetadata(
        exif=exif, xmp=xmp, iptc=iptc, texts=texts, dpi=dpi, is_orientation_ignored=is_orientation_ignored
    )


def _normalize_keyword(keyword: str) -> str:
    return keyword if keyword == XMP_KEYWORD else keyword.title().replace("Licence", "License")


def _extract_exif(chunk: Chunk) -> bytes:
    """Return the EXIF of an eXIf chunk, or of ImageMagick's hexadecimal text chunk; empty for any other chunk."""
    return bytes(chunk.body) if chunk.kind == b"eXIf" else _extract_raw_profile(chunk, RAW_EXIF_KEYWORDS)


def _extract_raw_profile(chunk: Chunk, keywords: tuple[bytes, ...]) -> bytes:
    """Return the block in a hexadecimal text chunk with one of `keywords`, which have equal lengths; else empty."""
    if chunk.kind in TEXT_CHUNK_KINDS and bytes(chunk.body[: len(keywords[0])]) in keywords:
        _, text = parse_text_chunk(chunk)
        hex_lines = text.split()[2:]  # After the profile's name and length.
        with suppress(ValueError):
            return bytes.fromhex("".join(hex_lines))
    return b""


def read_icc_profile(bodies: ChunkBodies) -> bytes | None:
    """Return the color space as a profile, or None for sRGB.

    The precedence is the specification's: cICP, iCCP, sRGB, then gAMA with cHRM. Unspecified code points yield to iCCP.
    """
    code_points = bodies.get(b"cICP")
    if code_points:
        primaries, transfer = code_points[:2]
        if b"iCCP" not in bodies or not are_code_points_unspecified(primaries, transfer):
            return build_code_point_profile(primaries, transfer, is_full_range=bool(code_points[3]))
    if b"iCCP" in bodies:
        _, _, content = bytes(bodies[b"iCCP"]).partition(b"\0")
        return inflate_payload(content[1:]) or INVALID_PROFILE  # After the compression method.
    if b"gAMA" not in bodies and b"cHRM" not in bodies:
        return None
    file_gamma = sum(_parse_fixed_point(bodies.get(b"gAMA", b"")))
    chromaticities = _parse_fixed_point(bodies.get(b"cHRM", b""))
    return None if b"sRGB" in bodies else build_gamma_profile(file_gamma, chromaticities)


def _parse_fixed_point(body: bytes | memoryview) -> list[float]:
    return (np.frombuffer(body, ">u4") / FIXED_POINT_SCALE).tolist()


def find_png_payloads(data: bytes) -> list[Payload]:
    """Return the payloads in the chunks of a file and after its end."""
    return find_chunk_payloads(*split_file(data))


def find_chunk_payloads(chunks: list[Chunk], trailer: bytes) -> list[Payload]:
    """Return the payloads of a file that consists of `chunks` and `trailer`."""
    payloads = [payload for payload in map(_identify_payload, chunks) if payload]
    return payloads + find_trailer_payloads(trailer)


def _identify_payload(chunk: Chunk) -> Payload | None:
    """Return the payload that a chunk holds, or None. A chunk is self-contained, so the filter can keep it."""
    if chunk.kind in RENDERING_CHUNK_KINDS:
        return None
    if _is_embedded_document(chunk):
        return Payload("an embedded document", survives_filtering=True)
    if chunk.kind in REMOVABLE_CHUNK_KINDS or is_padding(chunk.body):
        return None
    if chunk.kind in GAIN_MAP_CHUNK_KINDS:
        return Payload(GAIN_MAP_DESCRIPTION, survives_filtering=True)
    return build_unknown_payload(chunk.kind, "chunk", survives_filtering=True)


def _is_embedded_document(chunk: Chunk) -> bool:
    """Return whether a chunk holds an editor's source document, such as a draw.io diagram."""
    if chunk.kind not in TEXT_CHUNK_KINDS:
        return chunk.kind in EDITOR_CHUNK_KINDS
    keyword, text = parse_text_chunk(chunk)
    if keyword in DESCRIPTIVE_KEYWORDS:
        return False
    return bool(re.search(DOCUMENT_KEYWORD_PATTERN, keyword) or re.match(DOCUMENT_TEXT_PATTERN, text))


def build_profile_chunks(icc_profile: bytes | None) -> list[Chunk]:
    """Return the iCCP chunk; none for sRGB."""
    if not icc_profile:
        return []
    return [Chunk(b"iCCP", PROFILE_HEADER + zlib.compress(icc_profile, zlib.Z_BEST_COMPRESSION))]


def build_metadata_chunks(metadata: Metadata) -> tuple[list[Chunk], list[Chunk]]:
    """Return the chunks that precede the pixels, and those that follow them."""
    leading_chunks = [build_text_chunk(keyword, text) for keyword, text in metadata.texts.items()]
    trailing_chunks = []
    if metadata.unapplied_orientation:
        orientation_only = Metadata(unapplied_orientation=metadata.unapplied_orientation)
        xmp = build_xmp(orientation_only)
        if xmp:
            leading_chunks.append(build_text_chunk(XMP_KEYWORD, xmp.decode()))
        exif = build_exif(orientation_only)
        if exif:  # Browsers ignore an eXIf chunk after the pixels, as they ignored this orientation in the input.
            trailing_chunks.append(Chunk(b"eXIf", exif))
    if metadata.dpi:
        resolution = convert_to_pixels_per_meter(metadata.dpi)
        leading_chunks.append(Chunk(b"pHYs", PHYSICAL_DIMENSIONS.pack(*resolution, UNIT_METER)))
    return leading_chunks, trailing_chunks


def strip_png_metadata(data: bytes, keep_embedded: bool) -> bytes:
    """Return the file with only the allowed metadata and, if `keep_embedded`, the chunks that hold payloads."""
    *chunks, end_chunk = split_chunks(data)
    output_chunks = []
    converted_exif_chunks = []
    for chunk in chunks:
        filtered = chunk if keep_embedded and _identify_payload(chunk) else _filter_chunk(chunk)
        if filtered is None:
            continue
        if filtered.kind == b"eXIf" and chunk.kind in TEXT_CHUNK_KINDS:
            converted_exif_chunks.append(filtered)
        else:
            output_chunks.append(filtered)
    # Browsers ignore EXIF in a text chunk, and also after the pixels, so the displayed orientation does not change.
    if all(chunk.kind != b"eXIf" for chunk in output_chunks):
        output_chunks += converted_exif_chunks
    return join_chunks([*output_chunks, end_chunk])


def _filter_chunk(chunk: Chunk) -> Chunk | None:
    """Return a chunk with only its allowed content, or None if it has none."""
    if chunk.kind in RENDERING_CHUNK_KINDS:
        return chunk
    if chunk.kind in TEXT_CHUNK_KINDS:
        keyword, text = parse_text_chunk(chunk)
        if keyword.lower() in ATTRIBUTION_KEYWORDS or (keyword == "Software" and text.startswith(QUALITY_TAG_PREFIX)):
            return chunk
        if keyword == XMP_KEYWORD:
            xmp = filter_xmp(text.encode())
            return build_text_chunk(keyword, xmp.decode()) if xmp else None
        iptc = _extract_raw_profile(chunk, RAW_IPTC_KEYWORDS)
        if iptc:
            return _build_raw_profile_chunk(keyword, filter_iptc(iptc))
    payload = _extract_exif(chunk)
    exif = filter_exif(payload) if payload else b""
    return Chunk(b"eXIf", exif) if exif else None


def _build_raw_profile_chunk(keyword: str, block: bytes) -> Chunk | None:
    """Return a hexadecimal text chunk in ImageMagick's layout, or None if `block` is empty."""
    profile_name = keyword.split()[-1]
    return build_text_chunk(keyword, f"\n{profile_name}\n{len(block):8}\n{block.hex()}\n") if block else None
