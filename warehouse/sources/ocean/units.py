"""From the numbers a file stores to °C, m, mg/m³ or PSU, with the missing ones known."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from warehouse.errors import Refusal


@dataclass(frozen=True)
class Quantity:
    examples: str
    conceivable: tuple[float, float]  # far wider than any sea: this only tells fill values from data
    spellings: Mapping[str, tuple[float, float]]  # a pattern, and the factor and offset that convert from it


DEGREES = r"(deg(ree)?s?|°)?"
TEMPERATURE = Quantity(
    '"degC" or "K"',
    (-15, 70),
    {
        rf"{DEGREES}(c|celsius|celcius|centigrade)|℃": (1, 0),
        rf"{DEGREES}(k|kelvins?)": (1, -273.15),
        rf"{DEGREES}(f|fahrenheit)": (5 / 9, -160 / 9),
    },
)
HEIGHT = Quantity(
    '"m" or "cm"',
    (-20, 20),
    {r"m|met(er|re)s?": (1, 0), r"cm|centimet(er|re)s?": (0.01, 0), r"mm|millimet(er|re)s?": (0.001, 0)},
)
CHLOROPHYLL = Quantity(
    '"mg m-3"',
    (-0.5, 5000),
    {r"(mg|milligrams?)(chla?)?(/m3|m-3)|[uµμ]g(/l|l-1)": (1, 0), r"kg(/m3|m-3)": (1e6, 0), r"g(/m3|m-3)": (1e3, 0)},
)
SALINITY = Quantity(
    '"PSU" or "kg/kg"',
    (-1, 500),
    {r"psu|pss(-?78)?|ppt|‰|practicalsalinity\w*|g(/kg|kg-1)|1e-0?3|0?\.001|1|": (1, 0), r"kg(/kg|kg-1)": (1000, 0)},
)
QUANTITIES = {"sst": TEMPERATURE, "temperature": TEMPERATURE, "ssh": HEIGHT, "chl": CHLOROPHYLL, "salinity": SALINITY}

# What providers write for "missing" without declaring it. Each counts only where no sea could have that value.
LOW_FILLS = (-99, -127, -999, -9999, -32767, -99999, -(2**31) + 1)
HIGH_FILLS = (255, 9999, 32767, 65535, 99999, 2**31 - 1)
HUGE = 1e19


@dataclass(frozen=True)
class Decoder:
    """A stored number is valid from `low` to `high`, `fills` apart, and stands for `stored * scale + offset`."""

    stored_as: np.dtype
    low: float
    high: float
    fills: tuple[float, ...]
    scale: float
    offset: float

    def __call__(self, stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values, which are zero where missing, and which of them are valid."""
        stored = stored.astype(self.stored_as, copy=False)
        valid = (stored >= self.low) & (stored <= self.high)
        for fill in self.fills:
            valid &= stored != fill
        values = np.where(valid, stored, 0).astype(np.float32, copy=False)
        values *= np.float32(self.scale)
        values += valid * np.float32(self.offset)
        return values, valid


def decoder(name: str, units: str | None, attributes: Mapping[str, Any], dtype: np.dtype) -> Decoder:
    """For the quantity `name`, from a variable's attributes; `units` overrides the file's."""
    factor, shift = _conversion(name, units or str(attributes.get("units", "")), attributes)
    packing_scale, packing_offset = float(attributes.get("scale_factor", 1)), float(attributes.get("add_offset", 0))
    scale, offset = packing_scale * factor, packing_offset * factor + shift
    unsigned = dtype.kind == "i" and str(attributes.get("_Unsigned")).lower() == "true"
    stored_as = np.dtype(f"u{dtype.itemsize}") if unsigned else dtype.newbyteorder("=")

    def as_stored(value: Any) -> np.ndarray:
        numbers = np.atleast_1d(value)
        return numbers.astype(stored_as) if unsigned and numbers.dtype == dtype else numbers.astype(float)

    stated = attributes.get("valid_range", (attributes.get("valid_min", -HUGE), attributes.get("valid_max", HUGE)))
    # Against CF, some packed files state their range in unpacked values, which shows in its type.
    unpacked = [dtype.kind != "f" and isinstance(end, float | np.floating) for end in stated]
    low, high = sorted(
        (float(end) - packing_offset) / packing_scale if is_unpacked else float(as_stored(end)[0])
        for end, is_unpacked in zip(stated, unpacked, strict=True)
    )
    fills = [float(fill) for key in ("_FillValue", "missing_value") for fill in as_stored(attributes.get(key, []))]
    if name in QUANTITIES:
        least, most = QUANTITIES[name].conceivable
        lows, highs = ([f for f in each if not least <= f * scale + offset <= most] for each in (LOW_FILLS, HIGH_FILLS))
        low = max([low, *(fill + 0.5 for fill in lows)])
        high = min([high, *(fill - 0.5 for fill in highs if fill > 255 or dtype.itemsize == 1)])
    elif scale == 1:
        fills += [-999, -9999, -32767, -32768]
    low, high = max(low, -HUGE), min(high, HUGE)
    if dtype.kind != "f":  # whole bounds let NumPy compare without converting every pixel
        low, high = int(np.ceil(low - 1e-3)), int(np.floor(high + 1e-3))
    return Decoder(stored_as, low, high, tuple({fill for fill in fills if low <= fill <= high}), scale, offset)


def _conversion(name: str, units: str, attributes: Mapping[str, Any]) -> tuple[float, float]:
    spelling = re.sub(r"[\s_^*()]|(?<=[a-z])\.", "", units.lower()).replace("³", "3").replace("⁻", "-")
    is_anomaly = "anom" in f"{name} {attributes.get('long_name')} {attributes.get('standard_name')}".lower()
    for quantity in [QUANTITIES[name]] if name in QUANTITIES else [TEMPERATURE, HEIGHT]:
        for pattern, (factor, offset) in quantity.spellings.items():
            if re.fullmatch(pattern, spelling):
                return factor, 0 if is_anomaly else offset
    if name not in QUANTITIES:
        return 1, 0
    cause = f"its units, {units!r}, are not known for {name}" if units else "it states no units"
    raise Refusal(f"{cause}; set units in [ocean.{name}], such as {QUANTITIES[name].examples}")
