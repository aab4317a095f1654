from typing import Literal

from pydantic import Field

from warehouse.config.section import Location, Source


class CatchSource(Source):
    """`[catch.NAME]`"""

    format: Literal["wcpfc", "iattc", "table"] = Field(description="Whose layout the files have.")
    path: Location = Field(description="A file, glob or URL. Zips are read as they are.")
