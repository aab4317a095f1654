"""The commands that write a project file."""

import shlex
from datetime import date
from typing import Annotated

import typer

from flows.cli.reading import print_table
from flows.cli.running import start_flow
from warehouse.errors import Refusal

DEMO_ISSUE, DEMO_LAST_MONTH = "2024-07-03", date(2024, 6, 1)
BEST_GROUNDS = """
    SELECT fishery, target_start, rank, lat, lon, round(cpue, 1) AS cpue, unit, round(p_central, 2) AS p_central
    FROM latest_forecasts
    WHERE rank <= 3
    QUALIFY lead = min(lead) OVER (PARTITION BY fishery)
    ORDER BY fishery, rank
"""


def demo(context: typer.Context) -> None:
    """Simulate a small ocean and three fleets, and forecast them with every model."""
    from warehouse.simulation.project import write_demo
    from warehouse.store.reading import published

    home = context.obj.home
    print("Simulating an ocean and three fleets. Nothing below is about a real sea.", flush=True)
    config = write_demo(home.demo, DEMO_LAST_MONTH)
    start_flow("run", config, home, issue=DEMO_ISSUE)
    print("\nWhere to fish (simulated):")
    with published(home) as db:
        print_table(db.execute(BEST_GROUNDS))
    fishcast = f"fishcast --home {shlex.quote(str(home.folder))}"
    print(
        f"\nTry next:\n  open {home.report} in a browser\n"
        f'  {fishcast} sql "FROM latest_forecasts WHERE lead = 1 AND rank <= 5"\n'
        f"  {fishcast} status\n"
        f"  {fishcast} --config {shlex.quote(str(config))} backtest --fishery albacore --from 2023-07 --to 2024-06"
    )


def init(
    context: typer.Context, preset: Annotated[str, typer.Argument(help="albacore, bigeye, squid or skipjack")]
) -> None:
    """Write a commented project file over the public services."""
    from warehouse.presets.presets import PRESETS, preset_text

    config, text = context.obj.config, preset_text(preset)
    if config.exists():
        raise Refusal(f"{config} exists already; name another file with --config")
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(text, encoding="utf-8")
    print(f"Wrote {config}. {PRESETS[preset].next_step}")
