"""From the numbers a file stores to °C, m, mg/m³ or PSU, with the missing ones known."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from warehouse.config.ocean import quantity_of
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
HIGH_FILLS = (9999, 32767, 65535, 99999, 2**31 - 1)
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
        if stored.dtype == np.float32:  # multiplying would keep NaN, and clearing bits is faster than choosing
            values = (stored.view(np.int32) * valid).view(np.float32)
        else:
            values = (np.where(valid, stored, 0) if stored.dtype.kind == "f" else stored * valid).astype(np.float32)
        if self.scale != 1:
            values *= np.float32(self.scale)
        if self.offset:
            values += valid * np.float32(self.offset)
        return values, valid


def decoder(name: str, units: str | None, attributes: Mapping[str, Any], dtype: np.dtype) -> Decoder:
    """For the source `name`, from a variable's attributes; `units` overrides the file's."""
    is_unsigned = dtype.kind == "i" and str(attributes.get("_Unsigned")).lower() == "true"
    stored_as = np.dtype(f"u{dtype.itemsize}") if is_unsigned else dtype.newbyteorder("=")

    def stated(key: str, *default: float) -> np.ndarray:
        value = attributes.get(key, default)
        try:
            numbers = np.array(value.replace(",", " ").split(), float) if isinstance(value, str) else np.ravel(value)
        except ValueError:
            raise Refusal(f"its {key}, {value!r}, is not a number") from None
        return numbers.astype(stored_as) if numbers.dtype == dtype else numbers

    factor, shift = _conversion(name, units or str(attributes.get("units", "")), attributes)
    packing_scale, packing_offset = float(stated("scale_factor", 1)[0]), float(stated("add_offset", 0)[0])
    if not packing_scale:
        raise Refusal("its scale_factor is 0")
    scale, offset = packing_scale * factor, packing_offset * factor + shift

    ends = (
        stated("valid_range")
        if "valid_range" in attributes
        else [*stated("valid_min", -np.inf), *stated("valid_max", np.inf)]
    )
    # Against CF, some packed files state their range in unpacked values, which shows in its type.
    low, high = sorted(
        (float(end) - packing_offset) / packing_scale if dtype.kind != "f" and end.dtype.kind == "f" else float(end)
        for end in (ends[0], ends[-1])
    )
    low, high = max(low, -HUGE), min(high, HUGE)
    fills = [*stated("_FillValue").tolist(), *stated("missing_value").tolist()]
    if quantity := QUANTITIES.get(quantity_of(name)):
        least, most = quantity.conceivable
        lowest, highest = sorted(((least - offset) / scale, (most - offset) / scale))
        low = max([low, *(fill + 0.5 for fill in LOW_FILLS if fill < lowest)])
        high = min([high, *(fill - 0.5 for fill in HIGH_FILLS if fill > highest)])
    elif scale == 1:
        fills += [-999, -9999, -32767, -32768]
    if dtype.kind != "f":  # whole bounds let NumPy compare without converting every pixel
        low, high = int(np.ceil(low - 1e-3)), int(np.floor(high + 1e-3))
    return Decoder(stored_as, low, high, tuple({fill for fill in fills if low <= fill <= high}), scale, offset)


def _conversion(name: str, units: str, attributes: Mapping[str, Any]) -> tuple[float, float]:
    spelling = re.sub(r"[\s_^*()]|(?<=[a-z])\.", "", units.lower()).replace("³", "3").replace("⁻", "-")
    is_anomaly = "anom" in f"{name} {attributes.get('long_name')} {attributes.get('standard_name')}".lower()
    known = QUANTITIES.get(quantity_of(name))
    for quantity in [known] if known else [TEMPERATURE, HEIGHT]:
        for pattern, (factor, offset) in quantity.spellings.items():
            if re.fullmatch(pattern, spelling):
                return factor, 0 if is_anomaly else offset
    if known is None:
        return 1, 0
    cause = f"its units, {units!r}, are not known for {quantity_of(name)}" if units else "it states no units"
    raise Refusal(f"{cause}; set units in [ocean.{name}], such as {known.examples}")
