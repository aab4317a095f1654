"""Where a source can come from, other than the disk."""

from warehouse.config.section import is_url

# What `service` may be in `[ocean.NAME]`, and the class behind each, imported only when it is used.
SERVICES = {
    "erddap": "warehouse.services.erddap:Erddap",
    "psl": "warehouse.services.psl:Psl",
    "copernicus": "warehouse.services.copernicus:Copernicus",
}


def is_remote(path: object) -> bool:
    """A source has no path only when it has a service."""
    return path is None or (isinstance(path, str) and is_url(path))
