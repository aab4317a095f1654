from warehouse.sources.catch.formats import iattc, table, wcpfc

FORMATS = {"wcpfc": wcpfc.FORMAT, "iattc": iattc.FORMAT, "table": table.FORMAT}
