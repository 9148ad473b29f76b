import random
import time
from xml.sax.saxutils import escape

import pytest

from crackcore.camera.xmp import MAX_XMP_BYTES, read_xmp
from support.photos import xmp_packet


def random_tags(rng):
    return {f"Tag{index}": rng.choice([f"{rng.uniform(-180, 180):+.4f}", "a<b & c", "Brücke"]) for index in range(12)}


def as_elements(tags):
    elements = "".join(f"<drone-dji:{name}>\n {escape(value)} </drone-dji:{name}>" for name, value in tags.items())
    return xmp_packet().replace(b"</rdf:Description>", elements.encode() + b"</rdf:Description>")


def ours(xmp):
    return {name: value for name, value in xmp.tags.items() if name.startswith("Tag")}


@pytest.mark.parametrize("seed", range(10))
def test_form_prefix_namespace_and_quotes_do_not_matter(seed):
    tags = random_tags(random.Random(seed))
    for packet in (xmp_packet(**tags), as_elements(tags)):
        for old, new in ((b"drone-dji", b"DJI"), (b"www.dji.com", b"www.uav.com"), (b'"', b"'"), (b"x:xmpmeta", b"m")):
            xmp = read_xmp(b"\xff junk" + packet.replace(old, new) + b"\x00")
            assert (ours(xmp), xmp.malformed) == (tags, False)


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_packet_gives_whole_values_or_none(seed):
    rng = random.Random(seed)
    tags = random_tags(rng)
    for packet in (xmp_packet(**tags), as_elements(tags)):
        assert ours(read_xmp(packet[:-1])) == tags
        for length in rng.sample(range(20, len(packet)), 40):
            xmp = read_xmp(packet[:length])
            assert xmp.malformed
            assert ours(xmp).items() <= tags.items()


@pytest.mark.parametrize("seed", range(10))
def test_one_bad_byte_costs_at_most_one_value(seed):
    rng = random.Random(seed)
    tags = random_tags(rng)
    for packet in (xmp_packet(**tags), as_elements(tags)):
        for at in rng.sample(range(len(packet)), 40):
            damaged = packet[:at] + rng.choice([b"\x00", b"\xff", b"&", b"<"]) + packet[at:]
            assert len(tags.items() - read_xmp(damaged).tags.items()) <= 1


def test_empty_values_are_absent():
    assert ours(read_xmp(xmp_packet(Tag1="", Tag2=" ", Tag3="1"))) == {"Tag3": "1"}


def test_entities_are_not_expanded():
    packet = xmp_packet(Tag1="HERE").replace(b"HERE", b"&word;")
    assert read_xmp(b'<!DOCTYPE x [<!ENTITY word "expanded">]>' + packet).tags["Tag1"] == "&word;"


def test_nothing_is_read_beyond_the_size_limit():
    padding = b" " * MAX_XMP_BYTES
    xmp = read_xmp(xmp_packet(Tag1="1", Tag2="2").replace(b"drone-dji:Tag2", padding + b"drone-dji:Tag2"))
    assert (ours(xmp), xmp.malformed) == ({"Tag1": "1"}, True)


@pytest.mark.parametrize(
    "junk", [b"a", b" ", b"a:", b':a="', b":a='\"", b"<a:b ", b"<a:b>", b"<x:xmpmeta ", b"</rdf:RDF "]
)
def test_junk_takes_linear_time(junk):
    start = time.process_time()
    assert read_xmp(b"<x:xmpmeta <a:" + junk * (MAX_XMP_BYTES // len(junk))).malformed
    assert time.process_time() - start < 5  # a quadratic search would take many minutes
