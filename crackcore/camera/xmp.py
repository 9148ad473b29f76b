"""XMP properties by local name, from packets that need not be well-formed.

Prefixes and namespaces are ignored: DJI has used two of each, and editors invent more.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import unescape

# A camera writes under 10 kB; editors append their history, which can run to megabytes.
MAX_XMP_BYTES = 2**20

# A packet starts at its root element, so it can hold no DOCTYPE and declare no entities.
_PACKET = re.compile(rb"<(x:xmpmeta|rdf:RDF)\b.*?(?:</\1\s*+>|\Z)", re.DOTALL)
# Each value stops at the character that would open the next one, which keeps the search linear.
_ATTRIBUTE = re.compile(r""":(\w++)\s*+=\s*+("[^"<]*+"|'[^'<]*+')""", re.ASCII)
_ELEMENT = re.compile(r"<[\w.-]++:(\w++)(?:\s[^<>]*+)?>([^<]*+)</", re.ASCII)


class Xmp(NamedTuple):
    tags: dict[str, str]
    malformed: bool


def read_xmp(data: bytes) -> Xmp:
    """The non-empty properties of every packet in the first MAX_XMP_BYTES. Of two namesakes the first counts."""
    tags: dict[str, str] = {}
    malformed = False
    for packet in _PACKET.finditer(data[:MAX_XMP_BYTES]):
        try:
            properties = list(_parsed(packet[0]))
        except ElementTree.ParseError:
            properties, malformed = list(_salvaged(packet[0].decode(errors="replace"))), True
        for name, value in properties:
            if value.strip():
                tags.setdefault(name, value.strip())
    return Xmp(tags, malformed)


def _parsed(packet: bytes) -> Iterator[tuple[str, str]]:
    for element in ElementTree.fromstring(packet).iter():
        for name, value in (*element.attrib.items(), (element.tag, element.text or "")):
            yield name.rpartition("}")[2], value


def _salvaged(packet: str) -> Iterator[tuple[str, str]]:
    """The properties whose value is closed; one that is cut short would read as another number."""
    quoted = [(name, value[1:-1]) for name, value in _ATTRIBUTE.findall(packet)]
    for name, value in (*quoted, *_ELEMENT.findall(packet)):
        yield name, unescape(value)
