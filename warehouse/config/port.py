from pydantic import Field

from warehouse.config.fishery import Latitude, Longitude
from warehouse.config.section import Section


class Port(Section):
    """`[port.NAME]`"""

    lat: Latitude = Field(description="Degrees north; south is negative.")
    lon: Longitude = Field(description="Degrees east; -180..180 or 0..360.")
