"""ICCAT's Task 2 catch and effort table, `t2ce`, saved as CSV or a workbook."""

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.sources.catch.layout import Layout
from warehouse.sources.catch.sheet import Sheet
from warehouse.sources.catch.spelling import words_for

FLAG = "FlagCode|FlagName|Flag|FleetCode|FleetID"
SIDES = {"LATLON": 0, "1X1": 1, "5X5": 5, "10X10": 10, "20X20": 20}
SIGNS = {"lat": {"1": 1, "2": -1, "3": -1, "4": 1}, "lon": {"1": 1, "2": 1, "3": -1, "4": -1}}  # by QuadID


def layout(sheet: Sheet, source: CatchSource) -> Layout:
    square, quadrant, period = map(sheet.need, ("SquareTypeCode", "QuadID", "TimePeriodID"))
    effort_unit = source.effort_unit or ("sets" if source.set_types else "hooks")
    unit = source.catch_unit or ("fish" if effort_unit == "hooks" else "tonnes")
    efforts = {sheet.need(f"Eff{n}Type"): sheet.need(f"Eff{n}") for n in (1, 2) if sheet.find(f"Eff{n}")}
    has_unit = {kind: pl.col(kind).is_in(words_for(effort_unit)).fill_null(False) for kind in efforts}
    side = pl.col(square).replace_strict(SIDES, default=float("inf"), return_dtype=pl.Float64)
    species = {name.upper(): column for name, column in sheet.matching("(?!lat|lon)[a-z]{3}").items()}

    # A stratum with both numbers and weights has a row for each, and both repeat its effort.
    keep = {"CatchUnit": ("nr" if unit == "fish" else "kg",), FLAG: source.flags, "SchoolTypeCode": source.set_types}
    return Layout(
        time=[sheet.need("YearC"), period],
        place=[sheet.need("Lat"), sheet.need("Lon")],
        position="centre",
        side=side,
        signed={  # the corner given is the one nearest to 0°, 0°
            name: (pl.col(name).abs() + side.replace(float("inf"), 1) / 2)
            * pl.col(quadrant).replace_strict(signs, default=None)
            for name, signs in SIGNS.items()
        },
        effort=pl.coalesce(pl.when(has_unit[kind]).then(column) for kind, column in efforts.items()),
        effort_unit=effort_unit,
        catch={code: pl.col(column) / (1000 if unit == "tonnes" else 1) for code, column in species.items()},
        catch_unit=unit,
        labels=sheet.matching("fleet(id|code)|gearcode|schooltypecode"),
        words=[square, quadrant, period, *efforts],
        keep=sheet.wanted(keep),
        left_out={
            "totals of several months": pl.col(period).cast(pl.Int32, strict=False) > 12,
            "not by square": pl.col(square).is_in(["ICCAT", "NONE"]).fill_null(True),
            f"effort not in {effort_unit}": ~pl.any_horizontal(has_unit.values()),
        },
    )


def headers(source: CatchSource) -> list[str]:
    return ["YearC", "TimePeriodID", "SquareTypeCode", "QuadID", "Lat", "Lon", "Eff1", "Eff1Type", "CatchUnit"]
