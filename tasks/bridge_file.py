"""Read the bridge file: a map layer of footprints, or a register with a point for each bridge."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from pydantic import ValidationError
from pyproj import Transformer
from pyproj.exceptions import ProjError

from crackcore.bridge.component import Component
from crackcore.errors import InputError

REQUIRED = ("bridge_id", "component_id", "component_type")
COORDINATES = ("latitude", "longitude")
KEYWORDS = ("component_type", "material")
MEASURES = ("quantity", "bottom_m", "top_m")
COLUMNS = (*REQUIRED, "material", "element", *MEASURES, *COORDINATES)
# A shapefile keeps ten letters of a name, and GDAL numbers those that then clash.
SHORTENED = {"component_": "component_id", "componen_1": "component_type"}

CSV_SUFFIXES = (".csv", ".tsv", ".txt")
GEOJSON_SUFFIXES = (".geojson", ".json")
DELIMITERS = ",;\t|"
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Thousands marks that cannot be a decimal mark, as in 1,250.5, 1.250,5 or 1 250.
GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[\s,.'\u2019])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
# Files that make GDAL open something else, which may be a URL: virtual layers, web services, a linked CRS or schema.
POINTS_ELSEWHERE = re.compile(
    rb'<OGR(VRT|WFS)DataSource|WFS_Capabilities|DescribeFeatureType|gdal_streamed_alg|"type"\s*:\s*"(link|url)"',
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Line:
    """A CSV row, a feature, or a layer's column names, before the header gives the cells their meaning."""

    where: str  # the file and the place in it, for messages
    cells: Sequence[object]
    shape: shapely.Geometry | None = None


@dataclass(frozen=True)
class _Entry:
    where: str
    values: dict[str, object]  # by column, without the empty ones
    shape: shapely.Geometry | None


def read_bridge_file(path: Path) -> tuple[Component, ...]:
    """The components in the order of the file. Raises InputError for any fault in it."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Give the path of a GeoJSON or CSV file on this computer.")
    try:
        entries = _read_csv(path) if path.suffix.lower() in CSV_SUFFIXES else _read_layers(path)
    except OSError as error:
        raise InputError(f"{path}: it cannot be opened ({error.strerror}). Check its permissions.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8. Save it in that encoding (in Excel, 'CSV UTF-8').") from error
    if not entries:
        raise InputError(f"{path}: it lists no components. Add one row or feature for each.")

    decimal_mark = _decimal_mark(entries)
    components: dict[tuple[str, str], Component] = {}
    for entry in entries:
        component = _component(entry, decimal_mark)
        if (key := (component.bridge_id, component.component_id)) in components:
            raise InputError(f"{entry.where}: bridge {key[0]} lists {key[1]} twice. Give each component its own id.")
        components[key] = component
    # A register may give a bridge's point on just one of its rows.
    places = {c.bridge_id: c.place for c in reversed(components.values()) if c.place}
    return tuple(c.model_copy(update={"place": c.place or places.get(c.bridge_id)}) for c in components.values())


def _read_csv(path: Path) -> list[_Entry]:
    text = path.read_text(encoding="utf-8-sig")
    # The header is the only line whose words are known, so it tells the delimiter.
    delimiter = max(DELIMITERS, key=lambda d: max(_known_columns(line.split(d)) for line in text.split("\n")))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines: list[_Line] = []
    try:
        for cells in reader:
            lines.append(_Line(f"{path}, row {len(lines) + 1}", cells))
    except csv.Error as error:
        raise InputError(f"{path}, row {len(lines) + 1}: {error}. Check its quotation marks.") from error
    return _entries(path, lines, has_shapes=False)


def _read_layers(path: Path) -> list[_Entry]:
    """From every layer that lists components: a GeoPackage or a workbook often holds others too."""
    import pyogrio  # slow to load, and most runs need none

    if POINTS_ELSEWHERE.search(path.read_bytes()):
        raise InputError(f"{path}: it refers to data outside itself. Export it as GeoJSON or GeoPackage.")
    if path.suffix.lower() in GEOJSON_SUFFIXES:
        _check_geojson(path)
    try:
        names = pyogrio.list_layers(path.absolute())[:, 0]
        layers = [_read_layer(path, name, named=len(names) > 1) for name in names]
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, shapely.errors.GEOSException) as error:
        cause = str(error).partition(";")[0]  # the rest is advice for programmers
        raise InputError(f"{path}: it cannot be read ({cause}). Export it again as GeoJSON or CSV.") from error
    layers = [lines for lines in layers if len(lines) > 1]
    listing = [lines for lines in layers if any(_known_columns(line.cells) > 1 for line in lines)] or layers
    return [entry for lines in listing for entry in _entries(path, lines, any(line.shape for line in lines))]


def _check_geojson(path: Path) -> None:
    """GDAL names no line for broken JSON, and drops a feature with a mistyped "type" without a word."""
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: it is not JSON ({error.msg}). Export it again.") from error
    match document:
        case {"type": "FeatureCollection", "features": [*features]}:
            for number, feature in enumerate(features, 1):
                if not isinstance(feature, dict) or feature.get("type") != "Feature":
                    raise InputError(f'{path}, feature {number}: it lacks "type": "Feature". Spell that exactly so.')


def _read_layer(path: Path, name: str, named: bool) -> list[_Line]:
    """The column names, then the features with their shapes in WGS84."""
    import pyogrio

    # Without the option, GDAL's GeoJSON reader rewrites an id that looks like a date or a time.
    options = {"DATE_AS_STRING": "YES"} if path.suffix.lower() in GEOJSON_SUFFIXES else {}
    about, table = pyogrio.read_arrow(path.absolute(), layer=name, **options)
    where = f"{path}, layer {name}" if named else str(path)
    rows = table.to_pylist()
    shapes = shapely.from_wkb([row.pop(about["geometry_name"] or "wkb_geometry", None) for row in rows])
    if any(shapes):
        shapes = _in_wgs84(shapes, about["crs"], where)
    features = [
        _Line(f"{where}, feature {number}", list(row.values()), shape)
        for number, (row, shape) in enumerate(zip(rows, shapes, strict=True), 1)
    ]
    return [_Line(where, [SHORTENED.get(field, field) for field in about["fields"]]), *features]


def _in_wgs84(shapes: np.ndarray, crs: str | None, where: str) -> np.ndarray:
    try:
        transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except ProjError as error:
        raise InputError(f"{where}: it names no usable coordinate system. Set one and export it again.") from error
    return shapely.transform(shapes, transformer.transform, interleaved=False)


def _entries(path: Path, lines: Sequence[_Line], has_shapes: bool) -> list[_Entry]:
    """The lines below the header, which may itself stand below a title."""
    lines = [line for line in lines if line.shape or any(map(_text, line.cells))]
    if not lines:
        return []
    start = max(range(len(lines)), key=lambda index: _known_columns(lines[index].cells))
    names = [_keyword(cell) for cell in lines[start].cells]
    needed = REQUIRED if has_shapes else REQUIRED + COORDINATES
    if missing := [name for name in needed if name not in names]:
        raise InputError(
            f"{path}: there is no column {' or '.join(missing)}, only {', '.join(filter(None, names)) or 'shapes'}. "
            f"A file {'with' if has_shapes else 'without valid'} shapes needs {', '.join(needed)}."
        )
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise InputError(f"{path}: there are two columns {twice[0]}. Remove or rename one.")
    return [_entry(line, names, has_shapes) for line in lines[start + 1 :]]


def _entry(line: _Line, names: Sequence[str], has_shapes: bool) -> _Entry:
    if any(map(_text, line.cells[len(names) :])):
        raise InputError(f"{line.where}: it has more cells than the header. Quote values that hold the delimiter.")
    if has_shapes and not line.shape:
        raise InputError(f"{line.where}: it has no geometry. Draw its footprint, or delete it.")
    values = {name: cell for name, cell in zip(names, line.cells, strict=False) if name in COLUMNS and _text(cell)}
    return _Entry(line.where, values, line.shape)


def _component(entry: _Entry, decimal_mark: str | None) -> Component:
    if empty := [name for name in REQUIRED if name not in entry.values]:
        raise InputError(f"{entry.where}: {empty[0]} is empty. Fill it in, or delete this entry.")
    fields: dict[str, object] = {"place": _place(entry)}
    for name, value in entry.values.items():
        if name in MEASURES:
            fields[name] = _measure(entry, name, decimal_mark)
        elif name == "element":
            fields[name] = re.sub(r"[.,]0+$", "", _text(value))  # a spreadsheet may have made 12 into 12.0
        elif name not in COORDINATES:
            fields[name] = _keyword(value) if name in KEYWORDS else _text(value)
    try:
        return Component.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise InputError(f"{entry.where}: {fault['ctx']['error']}. Correct the heights.") from error
        name = str(fault["loc"][0])
        remedy = fault["msg"].replace("Input", "It", 1)
        raise InputError(f"{entry.where}: {name} cannot be '{_text(entry.values[name])}'. {remedy}.") from error


def _place(entry: _Entry) -> str | None:
    if entry.shape:
        shape = entry.shape
        remedy = "Export the layer with its true coordinate system, or in WGS84"
    elif all(name in entry.values for name in COORDINATES):
        shape = shapely.Point(_number(entry, "longitude"), _number(entry, "latitude"))
        remedy = "Give latitude (−90 to 90) and longitude (−180 to 180) in decimal degrees"
    elif any(name in entry.values for name in COORDINATES):
        raise InputError(f"{entry.where}: it has only one of latitude and longitude. Give both, or neither.")
    else:
        return None
    for longitude, latitude in shapely.get_coordinates(shape):
        if not (abs(longitude) <= 180 and abs(latitude) <= 90):
            raise InputError(f"{entry.where}: latitude {latitude}, longitude {longitude} is out of range. {remedy}.")
    return shape.wkt


def _decimal_mark(entries: Iterable[_Entry]) -> str | None:
    """The file's decimal mark, by the numbers that can be read only one way. None where it uses both."""
    marks = {mark for text in _plain_numbers(entries) for mark in ".," if mark in text}
    return None if len(marks) > 1 else next(iter(marks), ".")


def _plain_numbers(entries: Iterable[_Entry]) -> Iterator[str]:
    for entry in entries:
        for name in (*COORDINATES, *MEASURES):
            text = _text(entry.values.get(name))
            if NUMBER.fullmatch(text) and (name in COORDINATES or not MAYBE_THOUSANDS.fullmatch(text)):
                yield text


def _measure(entry: _Entry, name: str, decimal_mark: str | None) -> float:
    text = _text(entry.values[name])
    ambiguous = isinstance(entry.values[name], str) and MAYBE_THOUSANDS.fullmatch(text)
    if not NUMBER.fullmatch(text) and (grouped := GROUPED.fullmatch(text)):
        return float(text.replace(grouped["mark"], "").replace(",", "."))
    if ambiguous and text[-4] != decimal_mark:
        raise InputError(
            f"{entry.where}: {name} '{text}' can be read in two ways. "
            f"Write {text[:-4]}{text[-3:]} for the whole number, or {text}0 for the fraction."
        )
    return _number(entry, name)


def _number(entry: _Entry, name: str) -> float:
    text = _text(entry.values[name]).replace("−", "-")
    if not NUMBER.fullmatch(text):
        raise InputError(f"{entry.where}: {name} '{text}' is not a number. Write just the number, without a unit.")
    return float(text.replace(",", "."))


def _known_columns(cells: Iterable[object]) -> int:
    return len({_keyword(cell).strip('"') for cell in cells}.intersection(COLUMNS))


def _keyword(cell: object) -> str:
    """'Box Girder ' as box_girder."""
    return re.sub(r"[\s_-]+", "_", _text(cell).lower())


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)  # spreadsheets and shapefiles keep the id 417 as 417.0
    return "" if cell is None else str(cell).strip()
