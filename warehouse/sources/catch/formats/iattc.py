"""IATTC's public longline and purse-seine files."""

import re

import polars as pl

from warehouse.config.catch import CatchSource, CatchUnit
from warehouse.errors import Refusal
from warehouse.sources.catch.layout import Layout, total
from warehouse.sources.catch.sheet import Sheet


def layout(sheet: Sheet, source: CatchSource) -> Layout | None:
    effort = sheet.need("Hooks", "NumSets")
    is_longline = effort == sheet.find("Hooks")
    unit = source.catch_unit or ("fish" if is_longline else "tonnes")
    if unit == "fish" and not is_longline:
        raise Refusal(f'{sheet.name}: purse-seine catch is given by weight. Set catch_unit = "tonnes".')
    # The longline zip holds the same catch twice, once converted to numbers and once to weight.
    if re.search(rf"{'Mt' if unit == 'fish' else 'Num'}\.csv\)?$", sheet.name, re.IGNORECASE):
        return None
    return Layout(
        time=[sheet.need("Year"), sheet.need("Month")],
        place=[sheet.need("LatC5", "LatC1"), sheet.need("LonC5", "LonC1")],
        position="centre",
        side=pl.lit(5 if sheet.find("LatC5") else 1),
        effort=pl.col(effort),
        effort_unit="hooks" if is_longline else "sets",
        catch=_catches(sheet, unit, is_longline),
        catch_unit=unit,
        labels=sheet.matching("flag|settype|gear"),
        one_row_per_stratum=True,
        keep=sheet.wanted({"Flag": source.flags, "SetType": source.set_types}),
    )


def _catches(sheet: Sheet, unit: CatchUnit, is_longline: bool) -> dict[str, pl.Expr]:
    def by_species(suffix: str) -> dict[str, str]:
        return {name[:3].upper(): column for name, column in sheet.matching("[a-z]{3}" + suffix).items()}

    suffixes = ("n", "mt") if unit == "fish" else ("mt", "n")
    wanted, other = map(by_species, suffixes) if is_longline else (by_species(""), {})
    catches = {code: pl.col(column) * (1000 if unit == "kg" else 1) for code, column in wanted.items()}
    # Where a fleet reported in the other unit alone, this one reads 0 though fish were caught.
    for code in wanted.keys() & other.keys():
        unreported = (catches[code] == 0) & (pl.col(other[code]) > 0)
        unreported |= (total(wanted.values()) == 0) & (total(other.values()) > 0)
        catches[code] = pl.when(~unreported.fill_null(False)).then(catches[code])
    return catches


def headers(source: CatchSource) -> list[str]:
    return ["Year", "Month", "LatC5|LatC1", "LonC5|LonC1", "Hooks|NumSets"]
