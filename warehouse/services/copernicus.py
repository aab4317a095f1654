"""Copernicus Marine, through its own toolbox."""

import logging
import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from warehouse.errors import Refusal
from warehouse.services.service import Catalogue, Piece, Service

LOGIN_VARIABLES = ("COPERNICUSMARINE_SERVICE_USERNAME", "COPERNICUSMARINE_SERVICE_PASSWORD")
CAUSES = {
    "InvalidUsernameOrPassword": "the user name or password is wrong",
    "CouldNotConnectToAuthenticationSystem": "its login service does not answer",
    "DatasetNotFound": "there is no such dataset",
    "VariableDoesNotExistInTheDataset": "the dataset has no such variable",
    "CoordinatesOutOfDatasetBounds": "the dataset does not reach the box or the dates",
}


class Copernicus(Service):
    def catalogue(self, since: date, today: date) -> Catalogue:
        with self._call("open_dataset") as dataset:
            stamps = dataset["time"].values.astype("datetime64[s]").tolist()
            levels = np.abs(dataset["depth"].values) if "depth" in dataset.dims else np.zeros(1)
            return Catalogue(stamps, dataset["latitude"].values, dataset["longitude"].values, levels)

    def download(self, piece: Piece, path: Path, check: Callable[[Path], None]) -> None:
        spans = {"latitude": piece.lats, "longitude": piece.lons}
        if piece.catalogue.levels_m.size > 1:
            spans["depth"] = piece.catalogue.levels_m[piece.levels]
        self._call(
            "subset",
            **{f"minimum_{axis}": float(values.min()) for axis, values in spans.items()},
            **{f"maximum_{axis}": float(values.max()) for axis, values in spans.items()},
            coordinates_selection_method="nearest",  # the bounds are its own centres, give or take their rounding
            start_datetime=piece.stamps[0],
            end_datetime=piece.stamps[-1],
            output_directory=path.parent,
            output_filename=path.name,
            overwrite=True,
            disable_progress_bar=True,
        )
        check(path)

    def _call(self, function: str, **options: Any) -> Any:
        try:
            import copernicusmarine
        except ImportError:
            raise Refusal("Copernicus Marine needs its toolbox: pip install 'fishcast[copernicus]'") from None
        _require_login()
        logging.getLogger("copernicusmarine").setLevel(logging.CRITICAL + 1)
        try:
            return getattr(copernicusmarine, function)(
                dataset_id=self.source.dataset, variables=[self.source.variable], **options
            )
        except Exception as error:  # its own messages can quote the account, so only their kind is passed on
            kind = type(error).__name__
            raise Refusal(f"Copernicus Marine, {self.source.dataset}: {CAUSES.get(kind, kind)}") from None


def _require_login() -> None:
    """With no login the toolbox would prompt for one, and a scheduled run would hang."""
    folder = Path(os.environ.get("COPERNICUSMARINE_CREDENTIALS_DIRECTORY") or Path.home()) / ".copernicusmarine"
    if not all(map(os.environ.get, LOGIN_VARIABLES)) and not (folder / ".copernicusmarine-credentials").is_file():
        raise Refusal(
            f"Copernicus Marine needs a login: set {' and '.join(LOGIN_VARIABLES)}, or run `copernicusmarine login`"
        )
