"""The cookbook's queries and a monthly run, over an archive of 50 million simulated forecasts."""

import re
import sys
import tempfile
from datetime import date
from pathlib import Path

from benchmarks.measure import fishcast, show, timed
from warehouse.simulation.project import write_demo

COOKBOOK = Path(__file__).parent.parent / "docs" / "cookbook.md"
ISSUES, ROWS_PER_ISSUE = 1000, 50_000
# Earlier issues of the very fishery and model that the queries ask about, so that no filter skips them for free.
ARCHIVE = f"""
    CREATE TEMP TABLE old AS
    SELECT nextval('private.set_ids') AS set_id, (DATE '2024-05-01' - to_months({ISSUES} - step::INT))::DATE AS issued
    FROM range({ISSUES}) AS steps(step);
    INSERT INTO forecast_sets BY NAME
    SELECT *, 'albacore' AS fishery, 'ensemble' AS model, 'replay' AS kind, true AS is_current FROM old;
    INSERT INTO forecasts BY NAME
    SELECT set_id, issued, 'albacore' AS fishery, 'ensemble' AS model, place % 6 + 1 AS lead,
           issued + to_months(lead::INT - 1) AS target_start, -27.5 + place // 6 % 60 / 2 AS lat,
           140 + place // 360 / 4 AS lon, hash(set_id, place) % 30000001 / 1e6 AS cpue,
           cpue / 2 AS cpue_p10, cpue * 2 AS cpue_p90,
           cpue / 31 AS p_central, p_central > 0.5 AS is_central, 15 AS normal, cpue - 15 AS catch_part, 0 AS ocean_part
    FROM old, range({ROWS_PER_ISSUE}) AS places(place) ORDER BY set_id;
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config, home = write_demo(Path(folder), date(2024, 6, 1)), Path(folder, "home")
        run = ["run", "--fishery", "albacore", "--fishery", "bigeye", "--issue"]
        fishcast(config, home, *run, "2024-05")
        usual = fishcast(config, home, *run, "2024-06")
        show("monthly run, no archive", usual)
        # In a process of its own, since a command's peak memory starts from that of the process that started it.
        fill = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2]).close()"
        timed(sys.executable, "-c", fill, home / "warehouse.duckdb", ARCHIVE)
        show("publishing the whole archive once", fishcast(config, home, "ingest", "--fishery", "albacore"))
        show("monthly run, 50 million archived", fishcast(config, home, *run, "2024-07"), usual, "without them")
        for number, query in enumerate(re.findall(r"```sql\n(.*?)```", COOKBOOK.read_text("utf-8"), re.S), 1):
            show(f"cookbook query {number}, start-up included", fishcast(config, home, "sql", query, repeats=3))


if __name__ == "__main__":
    main()
