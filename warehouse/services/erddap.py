"""ERDDAP's griddap."""

import csv
from collections.abc import Callable
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import numpy as np

from warehouse.errors import Refusal
from warehouse.services.client import shown
from warehouse.services.service import Catalogue, Piece, Service


class Erddap(Service):
    usual_url = "https://coastwatch.pfeg.noaa.gov/erddap"
    seconds_apart = 6.5  # servers have refused 12 requests a minute
    can_stride = True

    def catalogue(self, since: date, today: date) -> Catalogue:
        depth = next((axis for axis in self._axes if axis not in ("time", "latitude", "longitude")), None)
        levels = np.abs(self._listed(depth, float)) if depth else np.zeros(1)
        lats, lons = np.array(self._listed("latitude", float)), np.array(self._listed("longitude", float))
        return Catalogue(self._listed("time", _stamp), lats, lons, levels)

    def download(self, piece: Piece, path: Path, check: Callable[[Path], None]) -> None:
        # Values snap to the nearest point, so only stamps and indices that the server itself listed are sent.
        spans = {"latitude": piece.rows, "longitude": piece.columns}
        brackets = (
            f"[({piece.stamps[0].isoformat()}Z):1:({piece.stamps[-1].isoformat()}Z)]"
            if axis == "time"
            else _bracket(spans.get(axis, piece.levels))
            for axis in self._axes
        )
        query = quote(self.source.variable + "".join(brackets), safe="():")
        self.client.save(f"{self.url}/griddap/{self.source.dataset}.nc?{query}", path, check)

    def newest(self, today: date) -> datetime:
        _ = self._axes  # refuses a wrong variable
        return self._listed("time", _stamp)[-1]

    @cached_property
    def _axes(self) -> list[str]:
        url = f"{self.url}/info/{self.source.dataset}/index.csv"
        rows = [row for row in csv.reader(self.client.text(url).splitlines()) if len(row) > 1]
        axes, variables = ([row[1] for row in rows if row[0] == kind] for kind in ("dimension", "variable"))
        if not {"time", "latitude", "longitude"} <= set(axes) or len(axes) > 4:
            raise Refusal(f"{shown(url)}: not a grid of time, latitude, longitude and at most a depth")
        if self.source.variable not in variables:
            raise Refusal(f"{shown(url)}: no variable {self.source.variable!r}; it has {', '.join(variables)}")
        return axes

    def _listed(self, axis: str, parse: Callable) -> list:
        url = f"{self.url}/griddap/{self.source.dataset}.csv?{axis}"
        try:
            _name, _units, first, *others = self.client.text(url).splitlines()
            return [parse(line) for line in (first, *others)]
        except ValueError:
            raise Refusal(f"{shown(url)}: the list of its {axis} axis cannot be read") from None


def _bracket(indices: range) -> str:
    return f"[{indices[0]}:{indices.step}:{indices[-1]}]"


def _stamp(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=None)
