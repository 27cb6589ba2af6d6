"""Read and write the XMP properties that may pass from an input to an output."""

import re
from typing import Any
lazy import html
lazy from xml.dom import minidom

from imgquant.core.image import Metadata

RDF_NAMESPACE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
DUBLIN_CORE_NAMESPACE = "http://purl.org/dc/elements/1.1/"
RIGHTS_NAMESPACE = "http://ns.adobe.com/xap/1.0/rights/"
CREATIVE_COMMONS_NAMESPACE = "http://creativecommons.org/ns#"
TIFF_NAMESPACE = "http://ns.adobe.com/tiff/1.0/"
FIELDS_BY_PROPERTY = frozendict(
    {
        (DUBLIN_CORE_NAMESPACE, "creator"): "Author",
        (DUBLIN_CORE_NAMESPACE, "rights"): "Copyright",
        (RIGHTS_NAMESPACE, "UsageTerms"): "License",
        (RIGHTS_NAMESPACE, "WebStatement"): "License",
        (CREATIVE_COMMONS_NAMESPACE, "license"): "License",
        (TIFF_NAMESPACE, "Orientation"): "Orientation",
    }
)
# A browser needs the properties in these namespaces to locate and apply the gain map of an HDR photo.
GAIN_MAP_NAMESPACE_PATTERN = r"hdr-gain-map|HDRGainMap|pixeldatainfo|photos/1\.0/container"
NAMESPACE_DECLARATION_PATTERN = r"xmlns:([\w.-]+)=(\"[^\"]*\"|'[^']*')"


def parse_xmp(payload: bytes | str) -> dict[str, str]:
    """Return the text of the allowed properties by field: Author, Copyright, License and Orientation."""
    fields = {}
    for node in _parse_properties(payload):
        field = FIELDS_BY_PROPERTY.get((node.namespaceURI, node.localName))
        text = _get_node_text(node) if field else ""
        if field and text:
            fields[field] = text
    return fields


def filter_xmp(payload: bytes, keep_gain_map: bool = False) -> bytes:
    """Return a packet with only the allowed properties of `payload`; empty if it has none."""
    nodes = [node for node in _parse_properties(payload) if _is_property_allowed(node, keep_gain_map)]
    attributes = "".join(f' {node.name}="{html.escape(node.value)}"' for node in nodes if node.nodeValue is not None)
    elements = "".join(node.toxml() for node in nodes if node.nodeValue is None)
    declarations = _format_namespace_declarations(payload, attributes + elements)
    return _build_packet(declarations + attributes, elements)


def build_xmp(metadata: Metadata) -> bytes:
    """Return a packet with the license and an orientation that was read from XMP; empty if there is neither."""
    attributes = ""
    elements = ""
    if metadata.license:
        attributes = f' xmlns:xmpRights="{RIGHTS_NAMESPACE}"'
        item = f'<rdf:li xml:lang="x-default">{html.escape(metadata.license, quote=False)}</rdf:li>'
        elements = f"<xmpRights:UsageTerms><rdf:Alt>{item}</rdf:Alt></xmpRights:UsageTerms>"
    if metadata.unapplied_orientation:
        orientation, source_block = metadata.unapplied_orientation
        if source_block == "xmp":
            attributes = f' xmlns:tiff="{TIFF_NAMESPACE}"{attributes} tiff:Orientation="{orientation}"'
    return _build_packet(attributes, elements)


def _parse_properties(payload: bytes | str) -> list[Any]:
    """Return the DOM node of each property, whether attribute or element; none if the packet is damaged."""
    packet = payload.encode() if isinstance(payload, str) else payload
    try:
        document = minidom.parseString(packet[packet.index(b"<") : packet.rindex(b">") + 1])
    except Exception:
        return []
    nodes: list[Any] = []
    for rdf in document.getElementsByTagNameNS(RDF_NAMESPACE, "RDF"):
        for description in rdf.childNodes:
            if description.attributes is not None:
                nodes += [*description.attributes.values(), *description.childNodes]
    return [node for node in nodes if node.namespaceURI and "xmlns" not in node.namespaceURI]


def _get_node_text(node: Any) -> str:
    """Return a node's value, else its children's texts joined by semicolons, else the resource that it refers to."""
    if isinstance(node.nodeValue, str):
        return node.nodeValue.strip()
    child_texts = [_get_node_text(child) for child in node.childNodes]
    return "; ".join(text for text in child_texts if text) or node.getAttributeNS(RDF_NAMESPACE, "resource")


def _is_property_allowed(node: Any, keep_gain_map: bool) -> bool:
    if (node.namespaceURI, node.localName) in FIELDS_BY_PROPERTY:
        return True
    return keep_gain_map and re.search(GAIN_MAP_NAMESPACE_PATTERN, node.namespaceURI) is not None


def _format_namespace_declarations(payload: bytes, content: str) -> str:
    """Return the xmlns attributes of `payload` whose prefixes occur in `content`."""
    namespaces = dict(re.findall(NAMESPACE_DECLARATION_PATTERN, payload.decode(errors="replace")))
    prefixes = [prefix for prefix in sorted(namespaces) if prefix != "rdf" and re.search(f"[< ]{prefix}:", content)]
    return "".join(f" xmlns:{prefix}={namespaces[prefix]}" for prefix in prefixes)


def _build_packet(attributes: str, elements: str) -> bytes:
    if not attributes and not elements:
        return b""
    description = f"<rdf:Description{attributes}>{elements}</rdf:Description>"
    rdf = f'<rdf:RDF xmlns:rdf="{RDF_NAMESPACE}">{description}</rdf:RDF>'
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{rdf}</x:xmpmeta>'.encode()
