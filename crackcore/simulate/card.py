"""The files that an H20T leaves on its card: JPEGs with EXIF and XMP, and the list of exposures."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

MODEL = "ZH20T"
JPEG_QUALITY = 92
THERMAL_SIZE_PX, THERMAL_FOCAL_MM = (640, 512), 13.5
GPS_EPOCH = datetime(1980, 1, 6, tzinfo=UTC)
GPS_AHEAD_OF_UTC = timedelta(seconds=18)  # leap seconds, unchanged since 2017
RTK_FIXED = 50
RTK_STD_M = {"Lat": 0.012, "Lon": 0.011, "Hgt": 0.025}  # typical of a fixed solution
TAKE_OFF_ALTITUDE_M = 440.0
# The airframe leans into the wind and the gimbal does not, so a reader that mixes them up goes visibly wrong.
AIRCRAFT_YAW_OFFSET_DEG, AIRCRAFT_PITCH_DEG, AIRCRAFT_ROLL_DEG = 8.0, -2.1, 3.4


@dataclass(frozen=True)
class Exposure:
    """What the aircraft records of one photograph. Places are longitude, latitude and ellipsoidal altitude."""

    number: int
    taken_at: datetime
    place: tuple[float, float, float]
    yaw_deg: float
    pitch_deg: float
    laser_range_m: float
    laser_spot: tuple[float, float, float]

    def file_name(self, lens: str) -> str:
        return f"DJI_{self.taken_at:%Y%m%d%H%M%S}_{self.number:04d}_{lens}.JPG"


def zoom_jpeg(bgr: np.ndarray, exposure: Exposure, focal_mm: float) -> bytes:
    return _jpeg(Image.fromarray(bgr[..., ::-1]), exposure, "ZoomCamera", focal_mm)


def thermal_jpeg(bgr: np.ndarray, exposure: Exposure) -> bytes:
    """A small grey copy of the picture. It shows the cracks, so a reader that fails to skip it counts them twice."""
    grey = Image.fromarray(bgr[..., 1]).resize(THERMAL_SIZE_PX)
    return _jpeg(grey.convert("RGB"), exposure, "InfraredCamera", THERMAL_FOCAL_MM)


def timestamp_mrk(exposures: Sequence[Exposure]) -> bytes:
    return "".join(map(_mrk_row, exposures)).encode()


def _mrk_row(exposure: Exposure) -> str:
    week, into_week = divmod(exposure.taken_at + GPS_AHEAD_OF_UTC - GPS_EPOCH, timedelta(weeks=1))
    longitude, latitude, altitude_m = exposure.place
    deviations = ", ".join(f"{std_m:.6f}" for std_m in RTK_STD_M.values())
    return (
        f"{exposure.number}\t{into_week.total_seconds():.6f}\t[{week}]\t   410,N\t   -95,E\t   330,V\t"
        f"{latitude:.8f},Lat\t{longitude:.8f},Lon\t{altitude_m:.3f},Ellh\t{deviations}\t{RTK_FIXED},Q\n"
    )


def _jpeg(image: Image.Image, exposure: Exposure, source: str, focal_mm: float) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=JPEG_QUALITY, exif=_exif(exposure, focal_mm), xmp=_xmp(exposure, source))
    return stream.getvalue()


def _exif(exposure: Exposure, focal_mm: float) -> Image.Exif:
    longitude, latitude, altitude_m = exposure.place
    exif = Image.Exif()
    exif[Base.Make], exif[Base.Model], exif[Base.Orientation] = "DJI", MODEL, 1
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: f"{exposure.taken_at:%Y:%m:%d %H:%M:%S}",
        Base.FocalLength: focal_mm,
        Base.DigitalZoomRatio: 1.0,
    }
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "S" if latitude < 0 else "N",
        GPS.GPSLatitude: _degrees_minutes_seconds(latitude),
        GPS.GPSLongitudeRef: "W" if longitude < 0 else "E",
        GPS.GPSLongitude: _degrees_minutes_seconds(longitude),
        GPS.GPSAltitude: round(altitude_m, 3),
    }
    return exif


def _degrees_minutes_seconds(angle_deg: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(abs(angle_deg) * 3600, 60)
    return *divmod(minutes, 60), round(seconds, 5)


def _xmp(exposure: Exposure, source: str) -> bytes:
    longitude, latitude, altitude_m = exposure.place
    spot_longitude, spot_latitude, spot_altitude_m = exposure.laser_spot
    tags = {
        "ImageSource": source,
        "GpsStatus": "RTK",
        "AltitudeType": "RtkAlt",
        "GpsLatitude": f"{latitude:+.9f}",
        "GpsLongitude": f"{longitude:+.9f}",
        "AbsoluteAltitude": f"{altitude_m:+.3f}",
        "RelativeAltitude": f"{altitude_m - TAKE_OFF_ALTITUDE_M:+.3f}",
        "GimbalYawDegree": f"{exposure.yaw_deg:+.2f}",
        "GimbalPitchDegree": f"{exposure.pitch_deg:+.2f}",
        "GimbalRollDegree": "+0.00",
        "FlightYawDegree": f"{exposure.yaw_deg + AIRCRAFT_YAW_OFFSET_DEG:+.2f}",
        "FlightPitchDegree": f"{AIRCRAFT_PITCH_DEG:+.2f}",
        "FlightRollDegree": f"{AIRCRAFT_ROLL_DEG:+.2f}",
        "RtkFlag": RTK_FIXED,
        **{f"RtkStd{axis}": f"{std_m:.5f}" for axis, std_m in RTK_STD_M.items()},
        "LRFStatus": "Normal",
        "LRFTargetDistance": f"{exposure.laser_range_m:.3f}",
        "LRFTargetLon": f"{spot_longitude:.7f}",
        "LRFTargetLat": f"{spot_latitude:.7f}",
        "LRFTargetAbsAlt": f"{spot_altitude_m:.3f}",
        # Despite its name, DJI fills this tag with GPS time.
        "UTCAtExposure": f"{exposure.taken_at.astimezone(UTC) + GPS_AHEAD_OF_UTC:%Y-%m-%dT%H:%M:%S.%f}",
    }
    attributes = "".join(f'\n drone-dji:{name}="{value}"' for name, value in tags.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n'
        '<rdf:Description rdf:about="DJI Meta Data" xmlns:xmp="http://ns.adobe.com/xap/1.0/"\n'
        ' xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/"\n'
        f' xmp:CreateDate="{exposure.taken_at.isoformat()}"{attributes}>\n'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()
