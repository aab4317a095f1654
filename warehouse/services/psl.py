"""NOAA PSL's THREDDS subset service, for OISST, ERSST and GODAS."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from itertools import product
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import xarray as xr

from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.services.client import Client, NotFound, refuse_web_page, shown
from warehouse.services.service import Catalogue, Piece, Service
from warehouse.sources.ocean.axes import levels_m
from warehouse.sources.ocean.times import read_stamps


class Psl(Service):
    usual_url = "https://psl.noaa.gov/thredds/ncss/grid/Datasets"
    revision = 1

    def __init__(self, source: OceanSource, client: Client) -> None:
        super().__init__(source, client)
        self._listed = cache(self._list)

    def catalogue(self, since: date, today: date) -> Catalogue:
        years = range(min(since, today).year, today.year + 1)
        first = self._first_found(years)
        if "{year}" not in str(self.source.dataset):
            return first
        last = self._first_found(years[::-1])
        years = range(first.stamps[0].year, last.stamps[-1].year + 1)
        ends = sorted({*first.stamps, *last.stamps})
        months = [datetime(year, month, 1) for year, month in product(years, range(1, 13))]
        stamps = [month for month in months if ends[0] <= month <= ends[-1]]
        # Monthly years are all alike, so those between need no request. Each download is checked for its dates.
        if [stamp for stamp in stamps if stamp.year not in years[1:-1]] != ends:
            stamps = [stamp for year in years for stamp in self._first_found([year]).stamps]
        return replace(last, stamps=stamps)

    def download(self, piece: Piece, path: Path, check: Callable[[Path], None]) -> None:
        # A little past the outer centres, so that rounding loses none of them. But a `west` before the axis's first
        # centre wraps round, and the whole reply is then labelled a pixel too far east.
        west = max(piece.lons.min() - 0.01, np.ceil(piece.catalogue.lons.min() * 1e4) / 1e4)
        edges = {"south": max(piece.lats.min() - 0.01, -90), "north": min(piece.lats.max() + 0.01, 90)}
        edges |= {"west": west, "east": piece.lons.max() + 0.01}
        query = {"var": self.source.variable} | {side: f"{edge:.4f}" for side, edge in edges.items()}
        query |= {"time_start": f"{piece.stamps[0].isoformat()}Z", "time_end": f"{piece.stamps[-1].isoformat()}Z"}
        url = f"{self._file(piece.stamps[0].year)}?{urlencode(query | {'accept': 'netcdf4'}, safe=':')}"
        self.client.save(url, path, check)

    def newest(self, today: date) -> datetime:
        return self._first_found([today.year, today.year - 1]).stamps[-1]

    def _file(self, year: int) -> str:
        return f"{self.url}/{str(self.source.dataset).replace('{year}', str(year))}"

    def _first_found(self, years: Sequence[int]) -> Catalogue:
        """The series may begin after the first year, and this year's file may not be out yet."""
        *others, last = dict.fromkeys(map(self._file, years))
        for file in others:
            with suppress(NotFound):
                return self._listed(file)
        return self._listed(last)

    def _list(self, file: str) -> Catalogue:
        grids = self.client.read(f"{file}/dataset.xml", _grids)
        if (axes := grids.get(self.source.variable)) is None:
            raise Refusal(f"{shown(file)}: no variable {self.source.variable!r}; it has {', '.join(grids)}")
        if not {"Time", "Lat", "Lon"} <= set(axes) or len(axes) > 4:
            raise Refusal(f"{shown(file)}: not a grid of time, latitude, longitude and at most a depth")
        time, lats, lons = map(axes.pop, ("Time", "Lat", "Lon"))
        stamps = [
            datetime.fromisoformat(each.isoformat(timespec="seconds")) for each in read_stamps(time.values, time.attrs)
        ]
        return Catalogue(stamps, lats.values, lons.values, levels_m(*axes.values()) if axes else np.zeros(1))


def _grids(path: Path) -> dict[str, dict[str, xr.Variable]]:
    """Each variable's axes, by their `axisType`."""
    if b"<gridDataset" not in (text := path.read_bytes()):
        refuse_web_page(path)
    try:
        root = ElementTree.fromstring(text)
        axes = {axis.attrib["name"]: (axis.get("axisType", ""), _axis(axis)) for axis in root.iter("axis")}
        return {
            grid.attrib["name"]: dict(axes[each.attrib["name"]] for each in group.iter("axisRef"))
            for group in root.iter("gridSet")
            for grid in group.iter("grid")
        }
    except ElementTree.ParseError, KeyError, ValueError:
        raise Refusal("its list of axes cannot be read") from None


def _axis(axis: ElementTree.Element) -> xr.Variable:
    (listed,) = axis.iter("values")
    values = np.array((listed.text or "").split(), float)
    if not values.size:  # evenly spaced; intervals start at their edge
        places = np.arange(int(listed.attrib["npts"])) + (listed.get("spacing") == "regularInterval") / 2
        values = float(listed.attrib["start"]) + places * float(listed.get("resolution", listed.get("increment", "0")))
    return xr.Variable("axis", values, {each.get("name"): each.get("value") for each in axis.iter("attribute")})
