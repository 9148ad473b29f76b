import json
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import shapely

from crackcore.bridge.component import Component
from crackcore.errors import InputError
from crackflow.tasks.bridge_file import read_bridge_file

REGISTER = """\
bridge_id,component_id,component_type,material,element,quantity,latitude,longitude
0417,deck,deck,reinforced,012,1250.5,,
0417,Träger 1,box_girder,,,,47.3702,8.5401
B-2,deck,deck,asphalt,,,,
"""
FOOTPRINT = shapely.box(8.5401, 47.3702, 8.5402, 47.3703)
PIER = {"bridge_id": "B-1", "component_id": "pier-2", "component_type": "pier"}


@pytest.fixture
def register(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "bridges.csv").write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def geojson(tmp_path):
    def write(*features, **members):
        (path := tmp_path / "bridges.geojson").write_text(
            json.dumps({"type": "FeatureCollection", "features": features, **members})
        )
        return path

    return write


def feature(shape=FOOTPRINT, **properties):
    return {"type": "Feature", "properties": PIER | properties, "geometry": shape and shape.__geo_interface__}


def write_layer(path, properties, shape=FOOTPRINT, crs="EPSG:4326", **options):
    columns = [np.array([value], object) for value in properties.values()]
    wkb = np.array([shape.wkb], object)
    pyogrio.raw.write(path, wkb, columns, list(properties), geometry_type="Polygon", crs=crs, **options)


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_bridge_file(path)
    assert str(caught.value).startswith(str(path))
    return str(caught.value)


def test_a_register_keeps_ids_as_typed_and_shares_a_point_within_its_bridge(register):
    deck, girder, elsewhere = read_bridge_file(register(REGISTER))
    assert deck == Component(
        bridge_id="0417",
        component_id="deck",
        component_type="deck",
        material="reinforced",
        element="012",
        quantity=1250.5,
        place="POINT (8.5401 47.3702)",
    )
    assert (girder.component_id, girder.material, girder.place) == ("Träger 1", None, deck.place)
    assert elsewhere.place is None


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param("\ufeff" + REGISTER.replace("\n", "\r\n"), id="windows"),
        pytest.param("sep=;\n" + REGISTER.replace(",", ";").replace(".", ","), id="decimal commas"),
        pytest.param(REGISTER.replace("1250.5", '"1,250.5"'), id="thousands commas"),
        pytest.param(REGISTER.replace("1250.5", '"1\xa0250,5"'), id="thousands spaces"),
        pytest.param(REGISTER.replace("012", "012.0"), id="element as a decimal"),
        pytest.param(REGISTER.replace(",", "\t"), id="tabs"),
        pytest.param(REGISTER.replace(",", " , "), id="spaces"),
        pytest.param(REGISTER.replace("bridge_id", "Bridge ID").replace("box_girder", "Box Girder"), id="case"),
        pytest.param("Bridges; north, 2026\n\n" + REGISTER.replace("\n", "\n,,,\n\n"), id="title and empty rows"),
        pytest.param(REGISTER.replace("\n", ',"a, note"\n'), id="extra column"),
        pytest.param(REGISTER.replace(",,,,\n", "\n"), id="short row"),
    ],
)
def test_a_register_reads_the_same_however_it_was_saved(register, saved):
    assert read_bridge_file(register(saved)) == read_bridge_file(register(REGISTER))


def test_three_decimals_are_read_with_the_mark_that_the_file_uses_elsewhere(register):
    text = REGISTER.replace("1250.5", "1.250")
    assert read_bridge_file(register(text))[0].quantity == 1.25
    assert read_bridge_file(register(text.replace(",", ";").replace(".", ",")))[0].quantity == 1.25


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("component_type", "kind", "no column component_type"),
        ("latitude", "lat", "no column latitude"),
        ("element", "Material", "two columns material"),
        ("box_girder", "beam", "row 3: component_type cannot be 'beam'. It should be 'deck', 'girder',"),
        ("asphalt", "wood", "row 4: material cannot be 'wood'. It should be 'reinforced',"),
        ("B-2", "0417", "row 4: bridge 0417 lists deck twice"),
        ("B-2", "", "row 4: bridge_id is empty"),
        ("47.3702", "147.3702", "row 3: latitude 147.3702, longitude 8.5401 is out of range"),
        ("47.3702", "", "row 3: it has only one of latitude and longitude"),
        ("47.3702", "47,3702", "row 3: it has more cells than the header"),
        ("1250.5", "1250 m2", "row 2: quantity '1250 m2' is not a number"),
        ("1250.5", "-3", "row 2: quantity cannot be '-3'"),
        ("1250.5", '"1,250"', "row 2: quantity '1,250' can be read in two ways"),
        ("Träger", '"Träger', "row 3: unexpected end of data"),
        (REGISTER.partition("\n")[2], "", "lists no components"),
        (REGISTER, "", "lists no components"),
    ],
)
def test_a_fault_in_a_register_is_named_with_its_row(register, right, wrong, message):
    assert message in refusal(register(REGISTER.replace(right, wrong)))


def test_another_encoding_is_refused(register):
    assert "not UTF-8" in refusal(register(REGISTER, "cp1252"))


def test_a_footprint_is_read_and_survives_json(geojson):
    (pier,) = read_bridge_file(geojson(feature(material="Prestressed ", bottom_m=101.2, top_m="108,9", note="x")))
    assert pier == Component(**PIER, material="prestressed", bottom_m=101.2, top_m=108.9, place=FOOTPRINT.wkt)
    assert Component.model_validate_json(pier.model_dump_json()) == pier


@pytest.mark.parametrize("ids", [(417, 418), (417, "0417"), ("0417", 417), (1, 1.5), ("2020/01/02",), ("10:20:30",)])
def test_ids_in_geojson_become_the_text_that_was_typed(geojson, ids):
    components = read_bridge_file(geojson(*(feature(component_id=typed) for typed in ids)))
    assert [component.component_id for component in components] == [str(typed) for typed in ids]


def test_every_layer_of_components_is_read_and_reprojected(tmp_path):
    path = tmp_path / "bridges.gpkg"
    write_layer(path, {"river": "Limmat"}, layer="rivers")
    write_layer(path, PIER, shapely.box(500_000, 0, 500_010, 10), "EPSG:32632", layer="piers")
    write_layer(path, PIER | {"component_id": "deck"}, layer="decks")
    pier, deck = read_bridge_file(path)
    assert shapely.from_wkt(pier.place).bounds[:2] == pytest.approx((9, 0), abs=1e-9)  # the zone's origin
    assert deck.place == FOOTPRINT.wkt


def test_a_workbook_is_read_as_a_register(tmp_path):
    row = PIER | {"component_id": 417.0, "latitude": 47.37, "longitude": 8.54, "quantity": 1.125}
    columns = [np.array([value], object if isinstance(value, str) else float) for value in row.values()]
    pyogrio.raw.write(tmp_path / "bridges.xlsx", None, columns, list(row))
    (pier,) = read_bridge_file(tmp_path / "bridges.xlsx")
    assert (pier.component_id, pier.quantity, pier.place) == ("417", 1.125, "POINT (8.54 47.37)")


def test_a_shapefile_is_read_although_it_shortens_column_names(tmp_path):
    path = tmp_path / "bridges.shp"
    with pytest.warns(RuntimeWarning, match="laundered"):
        write_layer(path, PIER)
    (pier,) = read_bridge_file(path)
    assert (pier.component_id, pier.component_type) == ("pier-2", "pier")
    path.with_suffix(".prj").unlink()
    assert "no usable coordinate system" in refusal(path)


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (feature(bottom_m=108.9, top_m=101.2), "feature 2: top_m (101.2) is below bottom_m (108.9)"),
        (feature() | {"type": "feature"}, 'feature 2: it lacks "type": "Feature"'),
        (feature(None), "feature 2: it has no geometry"),
        (feature(shapely.box(2_683_000, 1_247_000, 2_683_010, 1_247_010)), "its true coordinate system"),
    ],
)
def test_a_fault_in_a_layer_is_named_with_its_feature(geojson, faulty, message):
    assert message in refusal(geojson(feature(component_id="deck"), faulty))


def test_an_empty_or_broken_layer_is_refused(geojson):
    path = geojson()
    assert "lists no components" in refusal(path)
    path.write_text('{"type": "FeatureCollection", "features": [')
    assert "line 1: it is not JSON" in refusal(path)
    assert "cannot be read" in refusal(path.rename(path.with_suffix(".gpkg")))


def test_only_the_named_local_file_is_opened(geojson, tmp_path):
    real = geojson(feature())
    assert "no such file" in refusal(Path(real.as_uri()))
    source = f'<OGRVRTLayer name="bridges"><SrcDataSource>{real}</SrcDataSource></OGRVRTLayer>'
    (pointer := tmp_path / "pointer.vrt").write_text(f"<OGRVRTDataSource>{source}</OGRVRTDataSource>")
    assert "refers to data outside itself" in refusal(pointer)
