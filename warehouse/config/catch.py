import codecs
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from warehouse.config.section import Location, Section, Source

EffortUnit = Literal["hooks", "days", "sets"]
CatchUnit = Literal["fish", "kg", "tonnes"]
Position = Literal["point", "centre", "south-west", "north-west"]
Values = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [str(value) for value in (given if isinstance(given, list | tuple) else [given])]),
]

TABLE_NEEDS = ("columns", "species", "effort_unit", "catch_unit")
TABLE_KEYS = ("columns", "species", "effort_unit", "position", "cell_degrees", "blank_catch", "identity")
PUBLISHED_KEYS = ("flags", "set_types")


class Columns(Section):
    """`[catch.NAME.columns]`"""

    date: str | None = Field(None, description="The day or month fished. A time of day is ignored.")
    year: str | None = Field(None, description="With `month`, in place of `date`.")
    month: str | None = Field(None, description="A number or an English name.")
    day: str | None = Field(None, description="The day of the month, where it stands beside `year` and `month`.")
    lat: str | None = Field(None, description="Signed degrees, or text such as `12.5S` or `12°30'S`.")
    lon: str | None = Field(None, description="Likewise, in -180..180 or 0..360.")
    cwp_grid: str | None = Field(None, description="CWP codes of 1° or 5° squares, in place of `lat` and `lon`.")
    effort: str = Field(description="Single hooks, days or sets.")
    effort_unit: str | None = Field(
        None, description="Each row's unit of effort. Default: a column with `unit` in its name."
    )

    @model_validator(mode="after")
    def _time_and_place_are_given_one_way(self) -> Self:
        if not (self.date or (self.year and self.month)) or (self.date and (self.year or self.month or self.day)):
            raise ValueError("map either date, or year and month")
        if not (self.cwp_grid or (self.lat and self.lon)) or (self.cwp_grid and (self.lat or self.lon)):
            raise ValueError("map either lat and lon, or cwp_grid")
        return self


class CatchSource(Source):
    """`[catch.NAME]`"""

    format: Literal["wcpfc", "iattc", "table"] = Field(description="Whose layout the files have.")
    path: Location = Field(description="A file, glob or URL. Zips are read as they are.")
    catch_unit: CatchUnit | None = Field(
        None, description="A `table` states its own. Otherwise the default is fish for longline, else tonnes."
    )
    flags: Values = Field((), description="`wcpfc`, `iattc`: the flag states to keep. Default: all.")
    set_types: Values = Field((), description="`wcpfc`, `iattc`: the purse-seine sets to keep. Effort is then sets.")
    columns: Columns | None = Field(None, description="`table`: the headers of time, position and effort.")
    species: dict[str, str] = Field({}, description="`table`: each species' code and the header of its catch.")
    effort_unit: EffortUnit | None = Field(None, description="`table`: what the effort column counts.")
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
        None, description="Where files disagree on a set: the last by name replaces the others, or all rows add up."
    )
    where: dict[str, Values] = Field({}, description="Keeps the rows in which each column has one of the values.")
    sheet: str | None = Field(None, description="A worksheet or a file in a zip. Default: all that have the columns.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="Settles dates like `01/02/2024`.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark; settles numbers like `1,200`.")
    encoding: str | None = Field(None, description="Such as `big5`. Default: UTF-8, UTF-16, GBK or Windows-1252.")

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
        foreign = PUBLISHED_KEYS if is_table else TABLE_KEYS
        if unused := [key for key in foreign if getattr(self, key) != fields[key].default]:
            raise ValueError(f'format = "{self.format}" takes no {", ".join(unused)}; `where` picks rows in any format')
        if self.columns and self.columns.lat and (self.position == "point") != (self.cell_degrees is None):
            raise ValueError('squares need both cell_degrees and position: "centre", "south-west" or "north-west"')
        return self
