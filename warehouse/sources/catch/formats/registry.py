from warehouse.sources.catch.formats import iattc, iccat, table, wcpfc

FORMATS = {"wcpfc": wcpfc, "iattc": iattc, "iccat": iccat, "table": table}
