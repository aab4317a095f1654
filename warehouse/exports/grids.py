"""What the gridded formats share: a fishery's figures as [lead, row, column], from the south-west."""

import numpy as np
import polars as pl

from warehouse.exports.selection import ExportedForecast

IN_CPUE_UNIT = {
    "cpue": "expected CPUE",
    "cpue_p10": "10th percentile of CPUE at the cell's usual effort",
    "cpue_p90": "90th percentile of CPUE at the cell's usual effort",
    "normal": "CPUE that is normal for the place and season",
    "catch_part": "what recent catches add to the normal",
    "ocean_part": "what the ocean adds to the normal",
}
WITHOUT_UNIT = {
    "p_central": "chance of a central ground",
    "is_central": "whether a central ground is forecast",
    "is_closed": "whether a closure covers any part of the cell",
    "rank": "rank by expected CPUE among open cells with a fishing history in that season",
    "times_fished": "periods with fishing in the last ten years of catch",
    "fished_share": "share of periods with fishing in the last ten years of catch",
    "is_rarely_fished": "whether the cell has too little fishing history to be ranked",
    "p_catch": "chance of catching any at the cell's usual effort",
    "is_out_of_season": "whether the cell is unranked for want of fishing at that time of year",
    "is_withheld": "whether the figures are left out because they rest on fewer than three vessels",
}


def leads_of(forecast: ExportedForecast) -> pl.DataFrame:
    return forecast.rows.select("lead", "target_start").unique().sort("lead")


def layers_of(forecast: ExportedForecast) -> dict[str, np.ndarray]:
    """NaN where a cell has no figure."""
    grid, rows, leads = forecast.grid, forecast.rows, leads_of(forecast)["lead"]
    cell = rows.select(grid.cell_of(pl.col("lat"), pl.col("lon"))).to_series().to_numpy()
    names = [*IN_CPUE_UNIT, *WITHOUT_UNIT]
    figures = np.full((len(leads), grid.size, len(names)), np.nan)
    figures[np.searchsorted(leads, rows["lead"]), cell] = rows.select(pl.col(names).cast(pl.Float64)).to_numpy()
    return dict(zip(names, np.moveaxis(figures, -1, 0).reshape(len(names), -1, grid.rows, grid.columns), strict=True))


def description_of(forecast: ExportedForecast) -> dict[str, str]:
    first = forecast.rows.row(0, named=True)
    return {
        "title": f"Fishing-ground forecast for {forecast}",
        "source": "fishcast",
        "is_simulated": str(bool(first["is_simulated"])).lower(),
        **{key: str(first[key]) for key in ("fishery", "unit", "model", "run_id", "model_id")},
    }
