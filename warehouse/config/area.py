from typing import Literal, Self

from pydantic import Field, model_validator

from warehouse.config.fishery import Month
from warehouse.config.section import Location, Section, is_url


class Area(Section):
    """`[area.NAME]`"""

    path: Location = Field(description="Polygons as GeoJSON, a shapefile or a GeoPackage; the last two may be zipped.")
    kind: Literal["zone", "closure"] = Field(description="Results group by a `zone`; a `closure`'s cells drop out.")
    layer: str | None = Field(None, description="The layer to read, where the file has several of polygons.")
    name_property: str | None = Field(
        None, description="The property that names each feature. Default: `name`, else the section's name."
    )
    only: tuple[str, ...] | None = Field(None, min_length=1, description="The features to use, by name. Default: all.")
    months: tuple[Month, ...] = Field(tuple(range(1, 13)), min_length=1, description="When a closure is in force.")
    fisheries: tuple[str, ...] | None = Field(None, min_length=1, description="Those it applies to. Default: all.")

    def applies_to(self, fishery: str) -> bool:
        return self.fisheries is None or fishery in self.fisheries

    @model_validator(mode="after")
    def _keys_suit_each_other(self) -> Self:
        if is_url(self.path):
            raise ValueError("path must be a file, so that a boundary never changes unseen; download it")
        if self.kind == "zone" and len(set(self.months)) < 12:
            raise ValueError('only a closure has months; remove them, or write kind = "closure"')
        return self
