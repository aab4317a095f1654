import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from warehouse.config.section import Location, Section, Source, is_url

CatchUnit = Literal["fish", "kg", "tonnes"]
Position = Literal["point", "centre", "south-west", "north-west"]
Values = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [str(value) for value in (given if isinstance(given, list | tuple) else [given])]),
]

TABLE_NEEDS = ("columns", "species", "effort_unit", "catch_unit")
TABLE_KEYS = ("columns", "species", "position", "cell_degrees", "blank_catch", "identity", "query")
FOREIGN_KEYS = {
    "table": ("flags", "set_types"),
    "wcpfc": (*TABLE_KEYS, "effort_unit"),
    "iattc": (*TABLE_KEYS, "effort_unit"),
    "iccat": TABLE_KEYS,
}


class Columns(Section):
    """`[catch.NAME.columns]`"""

    date: str | None = Field(None, description="The day or month fished. A time of day is ignored.")
    year: str | None = Field(None, description="With `month`, in place of `date`.")
    month: str | None = Field(None, description="A number or an English name.")
    day: str | None = Field(None, description="The day of the month, where it stands beside `year` and `month`.")
    lat: str | None = Field(None, description="Signed degrees, or text such as `12.5S` or `12°30'S`.")
    lon: str | None = Field(None, description="Likewise, in -180..180 or 0..360.")
    north_south: str | None = Field(None, description="`N` or `S`, where the latitude has no sign of its own.")
    east_west: str | None = Field(None, description="`E` or `W`, likewise.")
    cwp_grid: str | None = Field(None, description="CWP codes of 1° or 5° squares, in place of `lat` and `lon`.")
    effort: str = Field(description="The effort, in `effort_unit`. Hooks are single hooks.")
    effort_unit: str | None = Field(
        None, description="Each row's unit of effort. Default: a column with `unit` in its name."
    )
    vessel: str | None = Field(None, description="Default: a column headed like `Vessel`, `Boat name` or `MMSI`.")
    set: str | None = Field(None, description="The set's number or code. Default: a column headed like `Set ID`.")
    species: str | None = Field(None, description="The species, where each set has a row per species.")
    catch: str | None = Field(None, description="That species' catch.")

    @model_validator(mode="after")
    def _time_and_place_are_given_one_way(self) -> Self:
        if not (self.date or (self.year and self.month)) or (self.date and (self.year or self.month or self.day)):
            raise ValueError("map either date, or year and month")
        if not (self.cwp_grid or (self.lat and self.lon)) or (self.cwp_grid and (self.lat or self.lon)):
            raise ValueError("map either lat and lon, or cwp_grid")
        if self.cwp_grid and (self.north_south or self.east_west):
            raise ValueError("a CWP code has its own quadrant; remove north_south and east_west")
        if bool(self.species) != bool(self.catch):
            raise ValueError("a row per set and species needs both species and catch")
        return self


class CatchSource(Source):
    """`[catch.NAME]`"""

    format: Literal["wcpfc", "iattc", "iccat", "table"] = Field(description="Whose layout the files have.")
    path: Location | dict[str, Location] = Field(
        description="A file, glob or URL. Zips are read as they are. For a `query`, also a table of files or globs."
    )
    catch_unit: CatchUnit | None = Field(
        None, description="A `table` states its own. Otherwise the default is fish for longline, else tonnes."
    )
    flags: Values = Field((), description="Published formats: the flag states to keep. Default: all.")
    set_types: Values = Field((), description="Published formats: the purse-seine sets to keep. Effort is then sets.")
    columns: Columns | None = Field(None, description="`table`: the headers of time, position and effort.")
    species: dict[str, Values] = Field(
        {}, description="`table`: each species' code and the header of its catch, or a list to sum."
    )
    effort_unit: str | None = Field(
        None, min_length=1, description="`table`, `iccat`: what effort counts, such as `hooks`, `days` or `hours`."
    )
    factors: Values | None = Field(
        None, description="Columns such as gear or flag to correct for, besides the vessel. `[]` corrects for nothing."
    )
    query: str | None = Field(None, description="`table`: a DuckDB `SELECT` that reshapes the files first.")
    accept: Values = Field((), description="Months, like `2024-07`, whose figures are right though they look wild.")
    position: Position = Field(
        "point", description="`table`: a point, or which point of a square, `lat` and `lon` are."
    )
    cell_degrees: float | None = Field(None, gt=0, le=90, description="`table`: the side of those squares.")
    blank_catch: Literal["unknown", "zero"] | None = Field(
        None, description="`table`: what an empty catch means. Default: unknown, unless the files never write 0."
    )
    identity: Values | None = Field(
        None, description="`table`: the columns that tell equal sets in two files apart. Default: the vessel and set."
    )
    overlap: Literal["replace", "add"] | None = Field(
        None, description="Where it is unclear if files hold the same sets: the newer replaces, or all rows add up."
    )
    where: dict[str, Values] = Field({}, description="Keeps the rows in which each column has one of the values.")
    sheet: str | None = Field(None, description="A worksheet or a file in a zip. Default: all that have the columns.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="Settles dates like `01/02/2024`.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark; settles numbers like `1,200`.")
    encoding: str | None = Field(None, description="Such as `cp1252`, `gbk` or `utf-16`. Default: UTF-8.")

    @field_validator("effort_unit")
    @classmethod
    def _unit_is_plain(cls, unit: str | None) -> str | None:
        unit = unit and unit.strip().lower()
        return f"{unit}s" if unit in ("hook", "day", "set", "hour") else unit

    @field_validator("accept")
    @classmethod
    def _months_are_plain(cls, months: tuple[str, ...]) -> tuple[str, ...]:
        if wrong := [month for month in months if not re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", month)]:
            raise ValueError(f'{wrong[0]} is not a month; write it as "2024-07"')
        return months

    @field_validator("encoding")
    @classmethod
    def _encoding_exists(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding} is not a text encoding; try utf-8, gbk, big5 or shift_jis") from None
        return encoding and codecs.lookup(encoding).name

    @model_validator(mode="after")
    def _keys_suit_the_format(self) -> Self:
        is_table = self.format == "table"
        if missing := [key for key in TABLE_NEEDS if is_table and not getattr(self, key)]:
            raise ValueError(f'format = "table" also needs {", ".join(missing)}')
        fields = type(self).model_fields
        if unused := [key for key in FOREIGN_KEYS[self.format] if getattr(self, key) != fields[key].default]:
            raise ValueError(f'format = "{self.format}" takes no {", ".join(unused)}; `where` picks rows in any format')
        if self.columns and self.columns.lat and (self.position == "point") != (self.cell_degrees is None):
            raise ValueError('squares need both cell_degrees and position: "centre", "south-west" or "north-west"')
        if empty := [code for code, headers in self.species.items() if not headers]:
            raise ValueError(f"species.{empty[0]} is an empty list; name its column")
        return self

    @model_validator(mode="after")
    def _several_paths_are_joined(self) -> Self:
        if isinstance(self.path, dict) and not (self.path and self.query):
            raise ValueError("a table of paths needs a query that joins them; for several like files, use a glob")
        if isinstance(self.path, dict) and any(map(is_url, self.path.values())):
            raise ValueError("a table of paths names files, not URLs; download them")
        return self
