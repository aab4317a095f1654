"""`fishcast status`."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.reading import print_table
from warehouse.errors import Refusal
from warehouse.home import Home

NEWEST = "(SELECT DISTINCT fishery, issued, run_id, model_id FROM latest_forecasts)"
SECTIONS = {
    "Last runs": """
        SELECT strftime(started_at, '%Y-%m-%d %H:%M') AS started_utc, command, status,
               date_diff('second', started_at, finished_at) AS seconds, coalesce(message, '') AS message
        FROM runs ORDER BY started_at DESC LIMIT 5""",
    "Notices in the report": """
        SELECT fishery, strftime(started_at, '%Y-%m-%d %H:%M') AS started_utc, cause,
               coalesce(notices.message, '') AS message
        FROM notices JOIN runs USING (run_id) ORDER BY fishery""",
    "Fisheries": f"""
        SELECT fishery, unit, issued AS newest_issue, newest_catch, observations
        FROM fisheries ANTI JOIN dropped_fisheries USING (fishery) LEFT JOIN {NEWEST} USING (fishery)
        LEFT JOIN (SELECT fishery, max(period_start) AS newest_catch, count(*) AS observations
                   FROM observations GROUP BY ALL) USING (fishery)
        ORDER BY fishery""",
    "Inputs of the newest issue": f"""
        SELECT fishery, source, newest_period, age_months, CASE WHEN is_late THEN 'late' ELSE '' END AS note
        FROM input_ages JOIN {NEWEST} USING (fishery, issued, run_id) ORDER BY ALL""",
    "Members of the newest ensemble": f"""
        SELECT fishery, member, round(cpue_weight, 2) AS cpue_weight, round(p_central_weight, 2) AS p_central_weight,
               coalesce(left_out, '') AS left_out
        FROM ensemble_weights JOIN {NEWEST} USING (fishery, model_id) ORDER BY fishery, 3 DESC, 4 DESC, member""",
    "Files that are missing, whose data is kept": """
        SELECT source, count(*) AS files, min(path) AS first FROM inputs WHERE is_missing GROUP BY ALL ORDER BY ALL""",
    "Checks that failed in the last run": """
        SELECT fishery, severity, message FROM checks
        WHERE NOT success AND run_id = (SELECT arg_max(run_id, started_at) FROM runs)""",
}


def status(
    context: typer.Context,
    sources: Annotated[bool, typer.Option("--sources", help="Check that each source can be reached.")] = False,
    quarantine: Annotated[bool, typer.Option("--quarantine", help="List the rows that were set aside.")] = False,
) -> None:
    """Show the last runs, the newest forecasts and the age of their inputs."""
    if sources:
        print_sources(context.obj.config)
    elif quarantine:
        print_quarantine(context.obj.home)
    else:
        print_status(context.obj.home)


def print_status(home: Home) -> None:
    from warehouse.store.reading import published

    with published(home) as db:
        is_simulated = db.execute("FROM runs WHERE is_simulated").fetchall()
        print(f"{home.published}{' (simulated data)' if is_simulated else ''}")
        for title, query in SECTIONS.items():
            if db.execute(query).fetchall():
                print(f"\n{title}")
                print_table(db.execute(query))


def print_quarantine(home: Home) -> None:
    """The one reader of the private warehouse: these rows are never published."""
    import duckdb

    if not home.warehouse.exists():
        raise Refusal(f"there is no warehouse at {home.warehouse}; use `fishcast ingest`, or --home")
    try:
        with duckdb.connect(home.warehouse, read_only=True) as db:
            print_table(
                db.execute("SELECT DISTINCT source, file, line, reason, content FROM private.quarantine ORDER BY ALL")
            )
    except duckdb.IOException as error:
        raise Refusal(f"the quarantine cannot be read while a run holds the warehouse: {error}") from None


def print_sources(config: Path) -> None:
    from warehouse.config.project import load_project
    from warehouse.ingest.files import matching
    from warehouse.services.fetch import probe
    from warehouse.services.registry import is_remote

    project, failed = load_project(config), []
    sources = {name: source for fishery in project.fishery for name, source in project.sources_of(fishery).items()}
    for name, source in sources.items():
        try:
            is_local, problems = not is_remote(source.path), list[str]()
            found = f"{len(matching(name, source.path or '', problems))} files" if is_local else probe(name, source)
            if problems:
                raise Refusal(problems[0])
            print(f"ok      {name}: {found}", flush=True)
        except Refusal as refusal:
            failed.append(name)
            print(f"FAILED  {name}: {str(refusal).removeprefix(f'{name}: ')}", flush=True)
    if failed:
        raise Refusal(f"cannot read {', '.join(failed)}")
