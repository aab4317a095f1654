"""Keeps boxes of a gridded service up to date.

A file is named for its first and last stamp. The newest steps, which providers still revise, are in files marked
`recent` and are downloaded again each time; once older, they are downloaded one last time and never again.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.services import subsets
from warehouse.services.cache import Cache
from warehouse.services.client import TooLarge, refuse_web_page
from warehouse.services.service import Catalogue, Piece, Service
from warehouse.sources.ocean.file import OceanFile
from warehouse.sources.ocean.storage import open_netcdf

REVISED_FOR = timedelta(days=70)
MOST_BYTES_IN_ALL = 50_000_000_000
ROUNDING_DEGREES = 0.004
STAMP = "%Y%m%dT%H%M%S"
RECENT = "recent_"

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Order:
    piece: Piece
    cache: Cache
    name: str


def update(
    service: Service,
    caches: Mapping[subsets.Box, Cache],
    degrees: float,
    first_day: date,
    today: date,
    progress: Progress,
) -> None:
    first_day = first_day.replace(day=1)
    since = min(_unsettled_from(cache, first_day) for cache in caches.values())
    catalogue = service.catalogue(since, today)
    stamps = _finished([stamp for stamp in catalogue.stamps if stamp.date() >= since], today)
    if not stamps:
        raise Refusal(f"{service.source.dataset} has nothing from {since} on; it ends on {catalogue.stamps[-1].date()}")
    most_steps = subsets.MOST_STEPS_IN_A_REQUEST
    while True:
        orders = _orders(service, catalogue, stamps, caches, degrees, most_steps)
        try:
            _download(service, orders, progress)
            break
        except TooLarge as refusal:
            if not (most_steps := max(len(order.piece.stamps) for order in orders) // 2):
                raise Refusal(f"{refusal}; one time step is too much, so choose a smaller box") from None
    for cache in caches.values():
        current = {order.name for order in orders if order.cache is cache}
        for file in cache.files:
            if file.name.startswith(RECENT) and file.name not in current and _span(file)[1] <= stamps[-1]:
                file.unlink()
        cache.note(complete_from=min(first_day.isoformat(), cache.notes.get("complete_from", "9999")))


def files_in_step(caches: Sequence[Cache]) -> list[Path]:
    """While a new box is still being filled, the others' later files would pass for whole periods."""
    unfinished = [cache for cache in caches if "complete_from" not in cache.notes]
    ends = [reach(cache.files) for cache in unfinished]
    return [file for cache in caches for file in cache.files if _span(file)[0] <= min(ends, default=datetime.max)]


def reach(files: Sequence[Path]) -> datetime:
    return max((_span(file)[1] for file in files), default=datetime.min)


def _download(service: Service, orders: Sequence[Order], progress: Progress) -> None:
    if (total := 4 * sum(order.piece.size for order in orders)) > MOST_BYTES_IN_ALL:
        raise Refusal(
            f"{service.source.dataset}: {total / 1e9:,.0f} GB would be downloaded, and the limit is "
            f"{MOST_BYTES_IN_ALL / 1e9:g} GB; choose a later start_year, a smaller box, or a monthly or coarser product"
        )
    # Oldest first, and all of a period's boxes or none: what an interrupted download leaves is merely old.
    done = 0
    for _, together in groupby(orders, lambda order: order.piece.stamps[0]):
        arrived = []
        for order in together:
            check = partial(_check, order.piece, service.source)
            service.download(order.piece, order.cache.unfinished(order.name), check)
            arrived.append(order)
            progress(done := done + 1, len(orders))
        for order in arrived:
            _put_away(order, service.source.variable)


def _unsettled_from(cache: Cache, first_day: date) -> date:
    if cache.notes.get("complete_from", "9999") > first_day.isoformat():
        return first_day
    return max([first_day, *(_span(file)[1].date() for file in cache.files if not file.name.startswith(RECENT))])


def _finished(stamps: Sequence[datetime], today: date) -> list[datetime]:
    """Without forecasts, or a mean of the month so far."""
    is_monthly = len({(stamp.year, stamp.month) for stamp in stamps}) == len(stamps)
    return [stamp for stamp in stamps if stamp.date() < (today.replace(day=1) if is_monthly else today)]


def _orders(
    service: Service,
    catalogue: Catalogue,
    stamps: Sequence[datetime],
    caches: Mapping[subsets.Box, Cache],
    degrees: float,
    most_steps: int,
) -> list[Order]:
    stride = subsets.stride_for(catalogue, degrees) if service.can_stride else 1
    levels = subsets.levels_for(catalogue, service.source.depths_m)
    windows = [
        (cache, f"_{side}.nc", *window)
        for box, cache in caches.items()
        for side, window in enumerate(subsets.windows(catalogue, box, stride))
    ]
    if not windows:
        raise Refusal(f"{service.source.dataset} does not reach the fishery's box")
    largest = max(len(rows) * len(columns) * len(levels) for *_, rows, columns in windows)
    recent = {stamp for stamp in stamps if stamp > stamps[-1] - REVISED_FOR}
    orders = []
    for cache, ending, rows, columns in windows:
        held = [_span(file) for file in cache.files if file.name.endswith(ending) and not file.name.startswith(RECENT)]
        missing = {stamp for stamp in stamps if not any(first <= stamp <= last for first, last in held)}
        for prefix, wanted in (("", missing - recent), (RECENT, missing & recent)):
            for run in subsets.requests(stamps, wanted, largest, most_steps):
                name = f"{prefix}{run[0]:{STAMP}}_{run[-1]:{STAMP}}{ending}"
                orders.append(Order(Piece(catalogue, run, rows, columns, levels), cache, name))
    return sorted(orders, key=lambda order: order.piece.stamps[0])


def _span(file: Path) -> tuple[datetime, datetime]:
    first, last = file.name.removeprefix(RECENT).split("_")[:2]
    return datetime.fromisoformat(first), datetime.fromisoformat(last)


def _check(piece: Piece, source: OceanSource, path: Path) -> None:
    """Servers snap to the nearest date and swap reversed ranges without a word."""
    refuse_web_page(path)
    file = OceanFile(path, source)
    if file.stamps != piece.stamps:
        asked, sent = (f"{len(each)} steps from {min(each, default=None)}" for each in (piece.stamps, file.stamps))
        raise Refusal(f"it was asked for {asked} and sent other dates: {sent}")
    for asked_for, got, axis in (
        (piece.lats, file.pixels.lats, piece.catalogue.lats),
        (piece.lons, file.pixels.lons, piece.catalogue.lons),
    ):
        if not (is_listed := _is_among(got, axis)).all():
            raise Refusal(f"it sent pixels at {got[~is_listed][0]:g}°, which is not on the dataset's axis")
        if not _is_among(asked_for, got).all() or got.size > asked_for.size + 4:
            raise Refusal(
                f"it was asked for {asked_for.size} pixels from {asked_for[0]:g}° to {asked_for[-1]:g}° "
                f"and sent another extent: {got.size} from {got[0]:g}° to {got[-1]:g}°"
            )


def _is_among(degrees: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Give or take rounding, and whole turns of the globe."""
    centres = np.sort(np.add.outer([-360, 0, 360], axis % 360), axis=None)
    below, above = (np.searchsorted(centres, degrees % 360 + side * ROUNDING_DEGREES) for side in (-1, 1))
    return below < above


def _put_away(order: Order, variable: str) -> None:
    """Servers write the time of the request into each file, so it takes the data to tell whether anything changed."""
    new, old = order.cache.unfinished(order.name), order.cache.folder / order.name
    if old.exists() and _same_data(old, new, variable):
        new.unlink()
    else:
        new.replace(old)


def _same_data(old: Path, new: Path, variable: str) -> bool:
    try:
        with open_netcdf(old) as before, open_netcdf(new) as after:
            return before.equals(after) and before.variables[variable].identical(after.variables[variable])
    except OSError, RuntimeError:
        return False
