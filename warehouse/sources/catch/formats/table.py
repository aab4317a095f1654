"""Any table whose columns the project file maps: a fleet's logbook, or another publisher's totals."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from warehouse.config.catch import CatchSource, Columns
from warehouse.errors import Refusal
from warehouse.sources.catch import spelling
from warehouse.sources.catch.layout import Layout
from warehouse.sources.catch.sheet import Sheet, folded

EFFORT_WORDS = {
    word for unit in ("hooks", "days", "sets", "hours", "fdays", "fhours", "trips") for word in spelling.words_for(unit)
}
CATCH_WORDS = {word for unit in ("fish", "kg", "tonnes", "lbs") for word in spelling.words_for(unit)}
HEMISPHERES = {"lat": (["N", "NORTH", "北", "北纬"], ["S", "SOUTH", "南", "南纬"]),
               "lon": (["E", "EAST", "东", "东经"], ["W", "WEST", "西", "西经"])}  # fmt: skip

# Folded headers. Of the vessel's, the first that a sheet has is taken.
VESSELS = [
    f"{kind}{part}" for part in ("", "name", "id", "code", "no", "number") for kind in ("vessel", "boat", "ship")
]
VESSELS += ["callsign", "ircs", "mmsi", "imo", "imonumber", "船名", "船号", "渔船"]
LABELS = r"\w*(vessel|boat|callsign|ircs|mmsi|船名|船号|渔船)\w*|(ship|imo)\w*"
SETS = r"(set|haul|shot|tow|trip)(id|no|nr|num|number|time)?|(start)?time|网次|钩次|航次"
SPECIES = r"(fao)?(species|spp?|taxon)(code|name|id)?|(scientific|common)name|especie|espèce|鱼种"
SIGNS = {"lat": r"ns|northsouth|\w*(hem|lat\w*(dir|ns|sign))\w*", "lon": r"ew|eastwest|\w*(hem|lon\w*(dir|ew|sign))\w*"}


def layout(sheet: Sheet, source: CatchSource) -> Layout:
    columns, effort_unit, catch_unit = source.columns, source.effort_unit, source.catch_unit
    assert columns and effort_unit and catch_unit  # the configuration's own checks see to these
    mapped = {key: sheet.need(header) for key, header in columns.model_dump(exclude_none=True).items()}
    time = [mapped[key] for key in ("date", "year", "month", "day") if key in mapped]
    hemispheres = {name: mapped[key] for name, key in (("lat", "north_south"), ("lon", "east_west")) if key in mapped}
    refused = {} if columns.cwp_grid else _signs_left_unmapped(sheet, mapped)
    months = [sheet.find("MonthStart") or time[1], end] if columns.month and (end := sheet.find("MonthEnd")) else []
    by_name = source.identity is None
    vessel = mapped.get("vessel") or (sheet.find(*VESSELS) if by_name else None)
    set_code = mapped.get("set") or (sheet.find("set id", "haul id", "tow id") if by_name else None)
    if not columns.species:
        _refuse_unmapped_species(sheet, source)
    elif mapped["species"] in map(sheet.need, source.where):
        raise Refusal(f"{sheet.name}: `where` on `{columns.species}` would lose the sets that caught none. Remove it.")
    signs = {column for holds in refused.values() for column in holds.meta.root_names()} - {"lat", "lon"}
    return Layout(
        time=time,
        place=[mapped[key] for key in ("lat", "lon", "cwp_grid") if key in mapped],
        position="centre" if columns.cwp_grid else source.position,
        side=pl.lit(source.cell_degrees or 0),
        signed={name: _signed(name, column) for name, column in hemispheres.items()},
        effort=pl.col(mapped["effort"]),
        effort_unit=effort_unit,
        catch={code.upper(): _catch(sheet, source, mapped, names) for code, names in source.species.items()},
        catch_unit=catch_unit,
        labels={name: column for name, column in _labels(sheet, source).items() if column not in (vessel, set_code)},
        vessel=vessel,
        set_code=set_code,
        species=mapped.get("species"),
        words=[*hemispheres.values(), *months, *signs, *([mapped["species"]] if columns.species else [])],
        keep=_declared_units_only(sheet, source, columns),
        left_out={"totals of several months": pl.col(months[0]) != pl.col(months[1])} if months else {},
        refused=refused,
    )


def _signed(name: str, column: str) -> pl.Expr:
    """NaN where the hemisphere is missing, or contradicts a minus sign."""
    degrees, (positive, negative) = pl.col(name), HEMISPHERES[name]
    is_kept = (
        pl.when(pl.col(column).is_null()).then(degrees <= 0).otherwise(pl.col(column).is_in(positive) & (degrees >= 0))
    )
    return (
        pl.when(pl.col(column).is_in(negative))
        .then(-degrees.abs())
        .when(is_kept.fill_null(True))
        .then(degrees)
        .otherwise(float("nan"))
    )


def _signs_left_unmapped(sheet: Sheet, mapped: dict[str, str]) -> dict[str, pl.Expr]:
    """Such positions would all land in the north-east."""
    refused = {}
    for name, key, quadrants in (("lat", "north_south", ["2", "3"]), ("lon", "east_west", ["3", "4"])):
        for column in () if key in mapped else sheet.matching(SIGNS[name]).values():
            cause = f"the position's sign is in `{sheet.title(column)}`. Map that as `{key}` in `columns`."
            refused[cause] = pl.col(name).is_between(0, 180, "none") & pl.col(column).is_in(HEMISPHERES[name][1])
        for column in () if key in mapped else sheet.matching(r"quad(rant)?(id|code)?").values():
            cause = f'the sign of {name} is in `{sheet.title(column)}`. Use format = "iccat", or a `query` to apply it.'
            refused[cause] = pl.col(name).is_between(0, 180, "left") & pl.col(column).is_in(quadrants)
    return refused


def _refuse_unmapped_species(sheet: Sheet, source: CatchSource) -> None:
    """Read as sets, a row per species would repeat the effort; picked by `where`, it would lose the zero catches."""
    codes = {code.upper() for code in source.species}
    picked = [header for header, values in source.where.items() if codes & {value.upper() for value in values}]
    picked = [sheet.need(header) for header in picked if "target" not in folded(header)]
    has_one_catch = len(set(source.species.values())) == 1
    for column in [*sheet.matching(SPECIES).values(), *picked] if has_one_catch else ():
        if len(sheet.values(column)) > 1:
            raise Refusal(
                f"{sheet.name}: `{sheet.title(column)}` shows a row per set and species. Map it as `species` in "
                "`columns`, with `catch`, so that each set counts once; or drop it in a `query`."
            )


def _catch(sheet: Sheet, source: CatchSource, mapped: dict[str, str], names: Sequence[str]) -> pl.Expr:
    if "species" in mapped:
        wanted = spelling.by_distinct(pl.Series(names), spelling.code).str.strip_chars(".")
        species = pl.col(mapped["species"]).str.strip_chars(".")
        catch = pl.col(mapped["catch"]).fill_null(0) if source.blank_catch == "zero" else pl.col(mapped["catch"])
        is_other = species.is_not_null() | (catch.fill_null(0) == 0)  # fish of no named species may be of this one
        return pl.when(species.is_in(wanted.implode())).then(catch).when(is_other).then(0)
    parts = [pl.col(column) for column in dict.fromkeys(map(sheet.need, names))]
    catch = pl.sum_horizontal(parts, ignore_nulls=source.blank_catch != "unknown")
    if source.blank_catch:
        return catch
    # IOTC heads each species twice, as in YFT-NO and YFT-MT, and leaves both empty where none was caught.
    name = folded(names[0])
    twin = sheet.find(name[:-2] + {"no": "mt", "mt": "no"}.get(name[-2:], "?")) if sheet.find("iGrid") else None
    is_known = pl.any_horizontal(part.is_not_null() for part in parts)
    return pl.when(is_known | pl.col(twin).is_null() if twin else is_known).then(catch)


def _declared_units_only(sheet: Sheet, source: CatchSource, columns: Columns) -> dict[str, Collection[str]]:
    """Where a column gives each row's unit, only rows in the source's own count."""
    units: dict[str, str] = {}
    for name, column in sheet.matching(r"\w*(unit|单位)\w*|eff(ort|1)type").items():
        words = sheet.values(column)
        is_effort = words and re.fullmatch(r"effortunit\w*|eff1type", name)
        if is_effort or _holds_units(name, words, {*EFFORT_WORDS, str(source.effort_unit).upper()}):
            units[column] = str(source.effort_unit)
        elif _holds_units(name, words, CATCH_WORDS):
            units[column] = str(source.catch_unit)
    if columns.effort_unit:
        units = {column: unit for column, unit in units.items() if unit != source.effort_unit}
        units[sheet.need(columns.effort_unit)] = str(source.effort_unit)

    chosen = {sheet.need(header): values for header, values in source.where.items()}
    for column in units.keys() & chosen.keys():
        if len(chosen[column]) > 1:
            raise Refusal(f"{sheet.name}: `where` keeps {' and '.join(chosen[column])}, but units are never summed.")
    return {column: chosen.get(column, spelling.words_for(unit)) for column, unit in units.items()}


def _holds_units(name: str, words: set[str], units: set[str]) -> bool:
    """A management unit may be called D or NO, so a letter shows nothing, and one word only under a plain header."""
    is_plain = re.fullmatch(r"units?|(catch|weight|eff)\w+|\w*单位", name)
    return any(len(word.encode()) > 1 for word in words & units) and bool(
        is_plain or 2 * len(words & units) > len(words)
    )


def _labels(sheet: Sheet, source: CatchSource) -> dict[str, str]:
    assert source.columns
    if source.identity is not None:
        return {folded(header): sheet.need(header) for header in source.identity}
    if source.columns.vessel or sheet.find(*VESSELS):
        found = sheet.matching(SETS)
    elif source.columns.species or sheet.matching(LABELS):
        found = sheet.matching(f"{LABELS}|{SETS}")
    else:
        found = sheet.matching(r"\w+")
    return {name: column for name, column in found.items() if name not in map(folded, headers(source))}


def headers(source: CatchSource) -> list[str]:
    mapped = source.columns.model_dump(exclude_none=True) if source.columns else {}
    return [*mapped.values(), *(name for names in source.species.values() for name in names if "catch" not in mapped)]
