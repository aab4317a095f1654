"""The grids onto which a fishery needs an ocean source: its cells, basin-wide boxes, and pixels for patches."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from warehouse.config.fishery import Fishery
from warehouse.config.ocean import quantity_of
from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.grid import Grid

CELLS = "cells"
BASINS = {
    "sst": ("nino34", Grid.over((-5, 5), (-170, -120), 5)),
    "ssh": ("equatorial_ssh", Grid.over((-5, 5), (120, -80), 5)),
}
FINEST_PIXEL_PER_CELL = 0.16  # the squid paper's 0.08° pixels in 0.5° cells
COARSEST_PIXEL_DEGREES = 0.5
MOST_PIXELS = 2_000_000


class PatchSize(Protocol):
    @property
    def pixels(self) -> int: ...
    @property
    def spans_cell(self) -> bool: ...
    @property
    def variables(self) -> tuple[str, ...] | None: ...
    @property
    def margin(self) -> int: ...


@dataclass(frozen=True)
class Layer:
    name: str
    grid: Grid

    @property
    def is_basin(self) -> bool:
        return (self.name, self.grid) in BASINS.values()


def patch_sources(project: Project, name: str, patch: PatchSize) -> list[str]:
    keys = list(project.ocean_of(name))
    if patch.variables is None:
        return keys
    matches = [[key for key in keys if quantity_of(key) == wanted][:1] for wanted in patch.variables]
    return [key for match in matches for key in match] or keys[:1]


def pixel_layer(fishery: Fishery, patch: PatchSize, source_degrees: float) -> Layer:
    if patch.spans_cell:
        degrees, margin = fishery.cell_degrees / patch.pixels, patch.margin
    else:
        suited = min(max(source_degrees, FINEST_PIXEL_PER_CELL * fishery.cell_degrees), COARSEST_PIXEL_DEGREES)
        degrees, margin = fishery.patch_degrees or suited, patch.pixels // 2 + patch.margin + 1
    box = fishery.grid
    rows, columns = (
        math.ceil(round(count * box.degrees / degrees, 6)) + 2 * margin for count in (box.rows, box.columns)
    )
    if rows * columns > MOST_PIXELS:
        raise Refusal(
            f"patches of {degrees:g}° pixels need a field of {rows * columns:,} pixels, and the limit is "
            f"{MOST_PIXELS:,}; raise patch_degrees or cell_degrees"
        )
    grid = Grid(box.south - margin * degrees, box.west - margin * degrees, rows, columns, degrees)
    return Layer(f"{rows}x{columns} pixels of {degrees:g}°", grid)


def layers_of(
    project: Project, name: str, key: str, patches: Iterable[PatchSize], source_degrees: float
) -> list[Layer]:
    fishery, sources = project.fishery[name], project.ocean_of(name)
    layers = [Layer(CELLS, fishery.grid)]
    series = [other for other, source in sources.items() if not source.climatology and not source.depths_m]
    for quantity, (index, grid) in BASINS.items():
        if index not in project.index and [key] == [other for other in series if quantity_of(other) == quantity][:1]:
            layers.append(Layer(index, grid))
    layers += [
        pixel_layer(fishery, each, source_degrees) for each in patches if key in patch_sources(project, name, each)
    ]
    return list(dict.fromkeys(layers))
