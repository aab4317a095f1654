"""WCPFC's public longline, purse-seine and pole-and-line files, with the old headers or the new."""

import polars as pl

from warehouse.config.catch import CatchSource, CatchUnit
from warehouse.errors import Refusal
from warehouse.sources.catch.layout import Layout, total
from warehouse.sources.catch.sheet import Sheet, folded

FLAG = "flag_code|flag_id|flag"


def layout(sheet: Sheet, source: CatchSource) -> Layout:
    month = sheet.find("MM")
    if month is None:
        raise Refusal(
            f"{sheet.name}: there is no month column (MM), and totals by year or quarter cannot be shared out "
            "among months. Use WCPFC's file by year and month, such as WCPFC_L_PUBLIC_BY_YY_MM.zip."
        )
    effort, effort_unit = _effort(sheet, source)
    unit = source.catch_unit or ("fish" if effort_unit == "hooks" else "tonnes")
    flag = sheet.find(*FLAG.split("|"))
    return Layout(
        time=[sheet.need("YY"), month],
        place=[sheet.need("LAT5", "LAT1", "lat_short"), sheet.need("LON5", "LON1", "lon_short")],
        position="south-west",
        side=pl.lit(_side(sheet)),
        effort=total(effort),
        effort_unit=effort_unit,
        hooks_counted_in=100,
        catch=_catches(sheet, source, unit),
        catch_unit=unit,
        labels=sheet.matching(r"(fleet|gear)\w*") | ({"flag": flag} if flag else {}),
        one_row_per_stratum=True,
        keep=sheet.wanted({FLAG: source.flags}),
    )


def _side(sheet: Sheet) -> float:
    if sheet.find("LAT5", "LAT1"):
        return 5 if sheet.find("LAT5") else 1
    # `lat_short` heads files of either size, and the CWP code says which this is.
    return 1 if any(code.startswith("5") for code in sheet.values(sheet.need("cwp_grid"))) else 5


def _effort(sheet: Sheet, source: CatchSource) -> tuple[list[str], str]:
    if source.set_types:
        known = [name.removeprefix("sets") for name in sheet.matching(r"sets\w+")]
        if not {folded(kind) for kind in source.set_types} <= set(known):
            raise Refusal(
                f"{sheet.name}: set_types must be among the file's, which are {', '.join(known).upper() or 'none'}."
            )
        return list({sheet.need(f"SETS_{kind}") for kind in source.set_types}), "sets"
    column = sheet.need("HHOOKS", "DAYS")
    return [column], "hooks" if column == sheet.find("HHOOKS") else "days"


def _catches(sheet: Sheet, source: CatchSource, unit: CatchUnit) -> dict[str, pl.Expr]:
    kinds = "|".join(map(folded, source.set_types)) or r"\w*"
    codes = {name[:3] for name in sheet.matching(r"[a-z]{3}(n|c|c(una|log|dfad|afad|oth))")}
    columns = {code: sheet.matching(code + ("n" if unit == "fish" else f"c({kinds})")) for code in codes}
    if not any(columns.values()):
        other = "tonnes" if unit == "fish" else "fish"
        raise Refusal(f'{sheet.name}: the file has no catch in {unit}. Set catch_unit = "{other}".')
    scale = 1000 if unit == "kg" else 1
    return {code.upper(): total(found.values()) * scale for code, found in columns.items() if found}


def headers(source: CatchSource) -> list[str]:
    return ["YY", "MM", "LAT5|LAT1|lat_short", "LON5|LON1|lon_short", "HHOOKS|DAYS"]
