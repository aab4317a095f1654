from warehouse.sources.catch.formats import iattc, iccat, table, wcpfc

FORMATS = {"wcpfc": wcpfc.FORMAT, "iattc": iattc.FORMAT, "iccat": iccat.FORMAT, "table": table.FORMAT}
