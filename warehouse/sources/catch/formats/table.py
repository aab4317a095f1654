"""Any table whose columns the project file maps: a fleet's logbook, or another publisher's totals."""

import re
from collections.abc import Collection

import polars as pl

from warehouse.config.catch import CatchSource, Columns
from warehouse.errors import Refusal
from warehouse.sources.catch.layout import Format, Layout, unknown_species
from warehouse.sources.catch.sheet import Sheet, folded
from warehouse.sources.catch.spelling import UNIT_WORDS

UNIT_HEADER = r"\w*(unit|单位)\w*|eff(ort|1)type"
EFFORT_WORDS = {*UNIT_WORDS["hooks"], *UNIT_WORDS["days"], *UNIT_WORDS["sets"], "FDAYS", "TRIPS", "HOURS"}
CATCH_WORDS = {*UNIT_WORDS["fish"], *UNIT_WORDS["kg"], *UNIT_WORDS["tonnes"], "LB", "LBS"}
VESSEL = r"\w*(vessel|boat|ship|callsign|ircs|mmsi|船名|船号|渔船)\w*|imo\w*"
SET = r"(set|haul|shot|trip)(id|no|nr|num|number|time)?|(start)?time|网次|钩次|航次"


def layout(sheet: Sheet, source: CatchSource, species: Collection[str]) -> Layout:
    columns, effort_unit, catch_unit = source.columns, source.effort_unit, source.catch_unit
    assert columns and effort_unit and catch_unit  # the configuration's own checks see to these
    headers = {code.upper(): header for code, header in source.species.items()}
    for code in species:
        if code not in headers:
            raise unknown_species(f"{sheet.name}, as `species` maps it", code, source.species)
    time = [sheet.need(name) for name in (columns.date, columns.year, columns.month, columns.day) if name]
    place = [sheet.need(name) for name in (columns.lat, columns.lon, columns.cwp_grid) if name]
    last_month = sheet.find("MonthEnd") if columns.month else None
    return Layout(
        time=time,
        place=place,
        position="centre" if columns.cwp_grid else source.position,
        side=source.cell_degrees or 0,
        effort=pl.col(sheet.need(columns.effort)),
        effort_unit=effort_unit,
        catch={code: _catch(sheet, source, header) for code, header in headers.items()},
        catch_unit=catch_unit,
        identity=_identity(sheet, source),
        keep=_declared_units_only(sheet, source, columns),
        same=[sheet.find("MonthStart") or time[1], last_month] if last_month else [],
    )


def _catch(sheet: Sheet, source: CatchSource, header: str) -> pl.Expr:
    catch = pl.col(sheet.need(header))
    if source.blank_catch:
        return catch.fill_null(0) if source.blank_catch == "zero" else catch
    # IOTC heads each species twice, as in YFT-NO and YFT-MT, and leaves both empty where none was caught.
    name = folded(header)
    twin = sheet.find(name[:-2] + {"no": "mt", "mt": "no"}.get(name[-2:], "?")) if sheet.find("iGrid") else None
    return pl.when(catch.is_null() & pl.col(twin).is_null()).then(0).otherwise(catch) if twin else catch


def _declared_units_only(sheet: Sheet, source: CatchSource, columns: Columns) -> dict[str, Collection[str]]:
    """Where a column gives each row's unit, only rows in the source's own count."""
    units: dict[str, str] = {}
    for name, column in sheet.matching(UNIT_HEADER).items():
        words = sheet.sample(column)
        if words & EFFORT_WORDS or (words and re.fullmatch(r"effortunit\w*|eff1type", name)):
            units[column] = str(source.effort_unit)
        elif words & CATCH_WORDS:
            units[column] = str(source.catch_unit)
    if columns.effort_unit:
        units = {column: unit for column, unit in units.items() if unit != source.effort_unit}
        units[sheet.need(columns.effort_unit)] = str(source.effort_unit)

    chosen = {sheet.need(header): values for header, values in source.where.items()}
    for column in units.keys() & chosen.keys():
        if len(chosen[column]) > 1:
            raise Refusal(f"{sheet.name}: `where` keeps {' and '.join(chosen[column])}, but units are never summed.")
    return {column: chosen.get(column, UNIT_WORDS[unit]) for column, unit in units.items()}


def _identity(sheet: Sheet, source: CatchSource) -> dict[str, str]:
    if source.identity is not None:
        return {folded(header): sheet.need(header) for header in source.identity}
    mapped = {folded(header) for header in _headers(source)}
    others = sheet.matching(f"{VESSEL}|{SET}" if sheet.matching(VESSEL) else r"\w+")
    return {name: column for name, column in others.items() if name not in mapped}


def _headers(source: CatchSource) -> list[str]:
    mapped = source.columns.model_dump(exclude_none=True) if source.columns else {}
    return [*mapped.values(), *source.species.values()]


FORMAT = Format(_headers, layout)
