"""Writes the demo: its data files and its project file."""

from datetime import date
from importlib.resources import files
from pathlib import Path

import numpy as np

from warehouse.home import claim
from warehouse.simulation.fields import write_fields
from warehouse.simulation.fleets import write_catch
from warehouse.simulation.ocean import Ocean


def write_demo(folder: Path, last_month: date, seed: int = 0) -> Path:
    """Simulates from January 2015 to the end of `last_month`, and returns the project file.

    What is written for a date does not depend on `last_month`.
    """
    claim(folder)
    data = folder / "data"
    data.mkdir(exist_ok=True)
    for stale in data.glob("sst_daily.*.nc"):
        stale.unlink()
    ocean = Ocean(seed)
    write_fields(data, ocean, np.datetime64(last_month, "M"))
    write_catch(data, ocean, last_month)
    project = folder / "fishcast.toml"
    project.write_bytes(files("warehouse.simulation").joinpath("fishcast.toml").read_bytes())
    return project
