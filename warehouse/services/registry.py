"""What `service` may be in `[ocean.NAME]`, and the class behind each, imported only when it is used."""

SERVICES = {
    "erddap": "warehouse.services.erddap:Erddap",
    "psl": "warehouse.services.psl:Psl",
    "copernicus": "warehouse.services.copernicus:Copernicus",
}
