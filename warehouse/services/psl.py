"""NOAA PSL's subset service, for OISST, ERSST and GODAS."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np

from warehouse.errors import Refusal
from warehouse.services.client import NotFound, refuse_web_page, shown
from warehouse.services.service import Catalogue, Piece, Service
from warehouse.sources.ocean.file import OceanFile

# The service has no list of a dataset's axes, so they are read off small samples: wide enough for two 2.5° pixels.
SAMPLE_LATS, SAMPLE_LONS = (-2.5, 2.5), (177.5, 182.5)


class Psl(Service):
    usual_url = "https://psl.noaa.gov/thredds/ncss/grid/Datasets"

    def catalogue(self, since: date, today: date) -> Catalogue:
        stamps = self._stamps(since, today)
        meridian = self._sample(stamps[-1], stamps[-1], (-90, 90))
        spacing = 360 / round(360 / meridian.pixels.spacing[1])
        lons = meridian.pixels.lons[0] % spacing + np.arange(round(360 / spacing)) * spacing
        return Catalogue(stamps, meridian.pixels.lats, lons, meridian.levels)

    def download(self, piece: Piece, path: Path, check: Callable[[Path], None]) -> None:
        # A little past the outer centres, so that rounding loses none of them.
        lats = (max(piece.lats.min() - 0.01, -90), min(piece.lats.max() + 0.01, 90))
        lons = (max(piece.lons.min() - 0.01, 0), piece.lons.max() + 0.01)
        self.client.save(self._subset(piece.stamps[0], piece.stamps[-1], lats, lons), path, check)

    def newest(self, today: date) -> datetime:
        return self._stamps(date(today.year - 1, 1, 1), today)[-1]

    def _stamps(self, since: date, today: date) -> list[datetime]:
        first, last = (datetime.combine(day, datetime.min.time()) for day in (since, today))
        spans = [(first, last)]
        if "{year}" in str(self.source.dataset):
            years = range(since.year, today.year + 1)
            spans = [(max(first, datetime(year, 1, 1)), min(last, datetime(year, 12, 31, 23))) for year in years]
        stamps: list[datetime] = []
        absent = NotFound(f"{shown(self.url)}: {self.source.dataset} has nothing from {since} on")
        for start, end in spans:
            try:
                found = self._sample(start, end, SAMPLE_LATS).stamps
            except NotFound as error:  # a year before the series began, or one whose file is not out yet
                absent = error
                continue
            if stamps and found[0].year > stamps[-1].year + 1:
                raise absent
            stamps += found
        if not stamps:
            raise absent
        return stamps

    def _sample(self, first: datetime, last: datetime, lats: Sequence[float]) -> OceanFile:
        samples = []

        def check(path: Path) -> None:
            refuse_web_page(path)
            samples.append(OceanFile(path, self.source))
            if not samples[-1].pixels.lons.size > 1:
                raise Refusal("its pixels are wider than 2.5°")

        with TemporaryDirectory() as folder:
            self.client.save(self._subset(first, last, lats, SAMPLE_LONS), Path(folder) / "sample.nc", check)
        return samples[-1]

    def _subset(self, first: datetime, last: datetime, lats: Sequence[float], lons: Sequence[float]) -> str:
        edges = dict(zip(("south", "north", "west", "east"), (f"{edge:.4f}" for edge in (*lats, *lons)), strict=True))
        times = {"time_start": f"{first.isoformat()}Z", "time_end": f"{last.isoformat()}Z"}
        query = urlencode({"var": self.source.variable, **edges, **times, "accept": "netcdf4"}, safe=":")
        return f"{self.url}/{str(self.source.dataset).replace('{year}', str(first.year))}?{query}"
