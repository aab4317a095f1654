from datetime import date

import pytest

from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, add_forecast
from warehouse.home import Home
from warehouse.store.database import insert
from warehouse.store.reading import published

BEST = (-27.5, -177.5)


@pytest.mark.parametrize(("month", "ranked"), [(12, [1]), (2, [1, 2, 3]), (4, [3, 4, 5]), (9, [])])
def test_a_cell_is_ranked_and_central_only_in_or_beside_the_months_it_has_been_fished(tmp_path, month, ranked):
    project = handmade.project_of({"albacore": FIJI})
    with handmade.filling(tmp_path, project) as db:
        db.execute(f"DELETE FROM observations WHERE (lat, lon) = {BEST}")
        # The oldest is outside the ten years, and the newest after the issue.
        for day in (date(2005, 6, 1), *(date(year, month, 1) for year in (2016, 2017, 2018)), date(2019, 6, 1)):
            insert(db, "observations", [{"period_start": day}], fishery="albacore", lat=BEST[0], lon=BEST[1])
        add_forecast(db, project, "albacore", leads=6)
    with published(Home(tmp_path)) as db:
        query = (
            f"SELECT lead, rank, is_central, is_out_of_season, cpue > 0 FROM latest_forecasts WHERE (lat, lon) = {BEST}"
        )
        assert db.execute(f"{query} ORDER BY lead").fetchall() == [
            (lead, 1, True, False, True) if lead in ranked else (lead, None, False, True, True) for lead in range(1, 7)
        ]
        assert db.execute("SELECT count(*) FROM latest_forecasts WHERE rank = 1").fetchall() == [(6,)]
