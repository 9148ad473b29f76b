"""The camera table: the sensors behind each model tag."""

import tomllib
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from crackcore.errors import InputError

LensName = Literal["wide", "zoom", "thermal"]
Size = tuple[int, int]

# A resized copy's short side is rounded to a pixel, and "4:3" sensors miss that ratio by up to 0.1 %.
_SHAPE_SLACK_PX, _SHAPE_SLACK = 1, 0.003


def same_shape(size: Size, original: Size) -> bool:
    """Whether a picture can be a resized copy of the original, upright or turned."""
    expected_px = max(size) * min(original) / max(original)
    return abs(min(size) - expected_px) <= _SHAPE_SLACK_PX + _SHAPE_SLACK * expected_px


class Sensor(BaseModel):
    """One row of the table. All its sizes have one pixel pitch, and the widest spans the sensor's width."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    models: tuple[str, ...]
    lens: LensName | None = None
    sensor_width_mm: PositiveFloat
    sizes_px: Annotated[tuple[tuple[PositiveInt, PositiveInt], ...], Field(min_length=1)]

    @property
    def pixel_pitch_mm(self) -> float:
        return self.sensor_width_mm / max(map(max, self.sizes_px))


class CameraTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sensors: tuple[Sensor, ...] = ()

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """The table in the form of configs/cameras.toml. Raises InputError if it is not valid."""
        try:
            return cls.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"The camera table is not valid TOML: {error}. Correct that line.") from error
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise InputError(f"The camera table has wrong entries ({faults}). Correct them.") from error

    def sensors_of(self, model: str | None) -> list[Sensor]:
        return [sensor for sensor in self.sensors if model in sensor.models]

    def sensor(self, model: str | None, lens: LensName | None) -> Sensor | None:
        """The sensor behind a lens. For a camera with several, none unless the lens is named."""
        return next((sensor for sensor in self.sensors_of(model) if sensor.lens in (None, lens)), None)

    def lens_by_size(self, model: str | None, size: Size) -> LensName | None:
        """The one lens of this camera that writes frames of exactly that size, upright or turned."""
        lenses = {sensor.lens for sensor in self.sensors_of(model) if {size, size[::-1]} & set(sensor.sizes_px)}
        return lenses.pop() if len(lenses) == 1 else None

    def native_size(
        self, model: str | None, lens: LensName | None, size: Size, tagged_size: Size | None
    ) -> Size | None:
        """The frame that a picture was resized from; None if its shape shows that it was cropped.

        For a camera that is not listed, the size in the picture's tags is all there is to go by.
        """
        sensor = self.sensor(model, lens)
        natives = sensor.sizes_px if sensor else (tagged_size or size,)
        return next((native for native in natives if same_shape(size, native)), None)
