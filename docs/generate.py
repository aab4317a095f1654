"""Writes the reference pages from the configuration's models and a published file: `make docs`."""

import json
import sys
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel

from warehouse.config.area import Area
from warehouse.config.catch import CatchSource, Columns
from warehouse.config.compute import Compute
from warehouse.config.estimator import Estimator
from warehouse.config.fishery import Fishery
from warehouse.config.ocean import IndexSource, OceanSource
from warehouse.config.port import Port
from warehouse.config.project import Project
from warehouse.home import Home
from warehouse.store.database import Database
from warehouse.store.dictionary import COLUMNS, RELATIONS
from warehouse.store.reading import published

SECTIONS: dict[str, type[BaseModel]] = {
    "Top level": Project,
    "`[fishery.NAME]`": Fishery,
    "`[catch.NAME]`": CatchSource,
    '`columns`, with `format = "table"`': Columns,
    "`[ocean.NAME]`": OceanSource,
    "`[index.NAME]`": IndexSource,
    "`[area.NAME]`": Area,
    "`[model.NAME]`": Estimator,
    "`[port.NAME]`": Port,
    "`[compute]`": Compute,
}
CONFIGURATION = """# Configuration

<!-- Written by `make docs` from warehouse/config. -->

A project is one TOML file, named by `--config` or `FISHCAST_CONFIG`, else `fishcast.toml`. `fishcast init PRESET`
writes one to start from. Relative paths start at the file's folder. An unknown key or a bad value is refused with its
name and the likely mend.

An ocean source's name is its quantity: `sst`, `ssh`, `chl`, `temperature`, `salinity`, or one of your own. A suffix
such as `sst_daily` keeps the quantity, with its units and checks. A fishery has at most 100,000 cells. Once it has
forecasts, a change to its box, cell size, period, species, unit or label
[needs a new name](track-record.md#a-forecast-keeps-its-meaning).
"""
DICTIONARY = """# Data dictionary

<!-- Written by `make docs` from the comments in the demo's published file. -->

The tables and views of `fishcast.duckdb`. The same comments are in the file: see `duckdb_tables()` and
`duckdb_columns()`. Feature tables have a column for each of your ocean variables; these are the demo's.
The macros are in the [cookbook](cookbook.md).

"""


def configuration_page() -> str:
    lines = [CONFIGURATION]
    for title, section in SECTIONS.items():
        lines += [f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        schema = section.model_json_schema()["properties"]
        for key, field in section.model_fields.items():
            if field.description:
                given = field.default or field.default == 0
                default = "required" if field.is_required() else f"`{json.dumps(field.default)}`" if given else ""
                kinds = schema[key].get("anyOf", [schema[key]])
                choices = ", ".join(f"`{choice}`" for kind in kinds for choice in kind.get("enum", ()))
                meaning = field.description + (f" One of {choices}." if choices else "")
                lines.append(f"| `{key}` | {default} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def as_markdown(db: Database) -> str:
    about = {(schema, table): comment for schema, table, _, comment in db.execute(RELATIONS).fetchall()}
    lines = []
    for (schema, table), columns in groupby(db.execute(COLUMNS).fetchall(), key=lambda row: row[:2]):
        name = f"{schema}.{table}".removeprefix("main.")
        lines += [f"## {name}", "", about[schema, table], "", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{column}` | {kind} | {comment} |" for _, _, column, kind, comment in columns]
        lines.append("")
    return "\n".join(lines)


def pages(demo: Home) -> dict[Path, str]:
    with published(demo) as db:
        texts = {"configuration.md": configuration_page(), "data-dictionary.md": DICTIONARY + as_markdown(db)}
    return {Path(__file__).with_name(name): text for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in pages(Home(Path(sys.argv[1]))).items():
        path.write_text(text, encoding="utf-8")
