"""What a gridded service must do. Boxes, seams, resuming, refreshing and checking are the same for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np

from warehouse.config.ocean import OceanSource
from warehouse.services.client import Client


@dataclass(frozen=True)
class Catalogue:
    """A dataset's axes, whole and in the service's own order."""

    stamps: list[datetime]  # in UTC with no zone, rising; those before the day asked for may be left out
    lats: np.ndarray
    lons: np.ndarray
    levels_m: np.ndarray  # [0] where there is no depth


@dataclass(frozen=True)
class Piece:
    """One request. It stays within a calendar year, and does not cross the dataset's seam."""

    catalogue: Catalogue
    stamps: list[datetime]
    rows: range
    columns: range
    levels: range

    @property
    def lats(self) -> np.ndarray:
        return self.catalogue.lats[self.rows]

    @property
    def lons(self) -> np.ndarray:
        return self.catalogue.lons[self.columns]

    @property
    def size(self) -> int:
        return len(self.stamps) * len(self.rows) * len(self.columns) * len(self.levels)


class Service(ABC):
    """Every method raises `Refusal` when the service fails."""

    usual_url = ""
    seconds_apart = 1.0
    revision = 0  # raise it when earlier downloads may be wrong, so that all is downloaded again
    can_stride = False  # whether it can send every nth pixel; if not, a piece's ranges have a step of 1

    def __init__(self, source: OceanSource, client: Client) -> None:
        self.source, self.client = source, client
        self.url = (source.url or self.usual_url).rstrip("/")

    @abstractmethod
    def catalogue(self, since: date, today: date) -> Catalogue: ...

    @abstractmethod
    def download(self, piece: Piece, path: Path, check: Callable[[Path], None]) -> None:
        """Writes a NetCDF file that passes `check`."""

    def newest(self, today: date) -> datetime:
        """The newest stamp. A probe waits for this, so a service with a quicker way should use it."""
        return self.catalogue(today, today).stamps[-1]
