"""From the numbers a file stores to °C, m, mg/m³ or PSU, with NaN where they are missing."""

import re
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from warehouse.config.ocean import quantity_of
from warehouse.errors import Refusal


class Quantity(NamedTuple):
    examples: str
    conceivable: tuple[float, float]  # far wider than any sea: this only tells fill values from data
    spellings: Mapping[str, tuple[float, float]]  # a pattern, and the factor and offset that convert from it


DEGREES = r"(deg(ree)?s?|°)?"
CELSIUS, KELVIN = rf"{DEGREES}(c|celsius|celcius|centigrade)|℃", rf"{DEGREES}(k|kelvins?)"
METRES = {r"m|met(er|re)s?": (1, 0), r"cm|centimet(er|re)s?": (0.01, 0), r"mm|millimet(er|re)s?": (0.001, 0)}
MILLIGRAMS = r"(mg|milligrams?)(chla?)?(/m3|m-3)|[uµμ]g(/l|l-1)"
PSU = r"psu|pss(-?78)?|ppt|‰|practicalsalinity\w*|g(/kg|kg-1)|1e-0?3|0?\.001|1|"
TEMPERATURE = Quantity(
    '"degC" or "K"', (-15, 70), {CELSIUS: (1, 0), KELVIN: (1, -273.15), rf"{DEGREES}(f|fahrenheit)": (5 / 9, -160 / 9)}
)
QUANTITIES = {
    "sst": TEMPERATURE,
    "temperature": TEMPERATURE,
    "ssh": Quantity('"m" or "cm"', (-20, 20), METRES),
    "chl": Quantity('"mg m-3"', (-0.5, 5000), {MILLIGRAMS: (1, 0), "kg(/m3|m-3)": (1e6, 0), "g(/m3|m-3)": (1e3, 0)}),
    "salinity": Quantity('"PSU" or "kg/kg"', (-1, 500), {PSU: (1, 0), "kg(/kg|kg-1)": (1000, 0)}),
}

# What providers write for "missing" without declaring it. Each counts only where no sea could have that value.
FILLS = (-999, -9999, -32767, -32768, -99999, -127, -128, 9999, 32767, 65535)
SEA_FLOOR = ("bathymetry", "depth", "elevation")  # which may lie at -999 m
HUGE = 1e19
GAPS = ("_FillValue", "missing_value")

warnings.filterwarnings("ignore", "variable .* has (multiple fill values|_Unsigned|non-conforming)")


def unpacked(stored: np.ndarray, attributes: Mapping[str, Any], gaps: tuple[str, ...] = GAPS) -> np.ndarray:
    """xarray's CF decoding, given attributes as numbers of the variable's own precision."""
    stated: dict[str, Any] = {"_Unsigned": "true"} if str(attributes.get("_Unsigned")).lower() == "true" else {}
    for key in ("scale_factor", "add_offset", *gaps):
        if (numbers := _numbers(attributes, key)).size:
            precision = numbers.dtype if key in gaps and stored.dtype.kind != "f" else np.result_type(stored, "f4")
            with np.errstate(over="ignore"):
                stated[key] = numbers.astype(precision).squeeze()[()]
    if stated.get("scale_factor") == 0:
        raise Refusal("its scale_factor is 0")
    return xr.conventions.decode_cf_variable("", xr.Variable(map(str, range(stored.ndim)), stored, stated)).values


def converted(block: xr.Variable, name: str, units: str | None) -> np.ndarray:
    """For the source `name`; `units` overrides the file's. xarray heeds neither a valid range nor undeclared fills."""
    stored, attributes = block.values, block.attrs
    factor, shift = _conversion(name, units or str(attributes.get("units", "")), attributes)
    values, quantity = unpacked(stored, attributes), QUANTITIES.get(quantity_of(name), TEMPERATURE if shift else None)
    least, most = ((end - shift) / factor for end in (quantity.conceivable if quantity else (-HUGE, HUGE)))
    # A range that no sea falls in is in other units: EN4 holds kelvin and states its range in °C.
    ranges = (stated := _valid_range(attributes, stored.dtype), (stated - shift) / factor, (-HUGE, HUGE))
    low, high = next(ends for ends in ranges if ends[0] < most and ends[1] > least)
    if np.fmin.reduce(values, None) < max(low, least) or np.fmax.reduce(values, None) > min(high, most):
        is_fill = ((values < least) | (values > most)) & ((values <= -99) | (values >= 9999) | np.isin(stored, FILLS))
        values = np.where(is_fill | (values < low) | (values > high), np.nan, values)
    if not quantity and factor == 1 and attributes.get("scale_factor", 1) == 1:
        fills = (-9999, -32767, -32768, *([] if quantity_of(name) in SEA_FLOOR else [-999]))
        values = np.where(np.isin(stored, fills), np.nan, values)
    return (values if (factor, shift) == (1, 0) else values * factor + shift).astype(np.float32, copy=False)


def _valid_range(attributes: Mapping[str, Any], dtype: np.dtype) -> np.ndarray:
    """Unpacked, and wider by a rounding error."""
    ends = [*_numbers(attributes, "valid_range")] or [_numbers(attributes, key) for key in ("valid_min", "valid_max")]
    stated, way = [], np.sign(_numbers(attributes, "scale_factor")).prod()
    for end, otherwise in ((np.ravel(ends[0]), -HUGE * way), (np.ravel(ends[-1]), HUGE * way)):
        # Against CF, some packed files state their range in unpacked values, which shows in its type.
        is_unpacked = end.dtype.kind == "f" != dtype.kind
        stated.append((end if is_unpacked else unpacked(end, attributes, ()))[0] if end.size else otherwise)
    return np.sort(stated) + np.abs(np.sort(stated)) * [-2e-7, 2e-7]


def _numbers(attributes: Mapping[str, Any], key: str) -> np.ndarray:
    value = attributes.get(key, ())
    try:
        return np.array(value.replace(",", " ").split(), float) if isinstance(value, str) else np.ravel(value)
    except ValueError:
        raise Refusal(f"its {key}, {value!r}, is not a number") from None


def _conversion(name: str, units: str, attributes: Mapping[str, Any]) -> tuple[float, float]:
    spelling = re.sub(r"[\s_^*()]|(?<=[a-z])\.", "", units.lower()).replace("³", "3").replace("⁻", "-")
    is_anomaly = "anom" in f"{name} {attributes.get('long_name')} {attributes.get('standard_name')}".lower()
    known = QUANTITIES.get(quantity_of(name))
    for pattern, (factor, offset) in (known.spellings if known else {**TEMPERATURE.spellings, **METRES}).items():
        if re.fullmatch(pattern, spelling):
            return factor, 0 if is_anomaly else offset
    if known is None:
        return 1, 0
    cause = f"its units, {units!r}, are not known for {quantity_of(name)}" if units else "it states no units"
    raise Refusal(f"{cause}; set units in [ocean.{name}], such as {known.examples}")
