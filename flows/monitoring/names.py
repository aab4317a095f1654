"""Names a flow run after what it works on, such as `run albacore, squid · 2024-07 · kriging`."""

from datetime import date
from pathlib import Path

from prefect.runtime import flow_run

from warehouse.config.project import load_project
from warehouse.errors import Refusal


def run_name(command: str) -> str:
    given = flow_run.get_parameters()
    fisheries = given.get("fisheries") or ([given["fishery"]] if "fishery" in given else [])
    when = given.get("issue") or (f"{given['first']} to {given['last']}" if "first" in given else None)
    try:
        project = load_project(Path(given["config"]))
        fisheries = project.select(fisheries, given.get("period"))
        if command == "run" and not when:
            calendars = (project.fishery[name].calendar for name in fisheries)
            when = ", ".join(dict.fromkeys(calendar.name(calendar.number(date.today())) for calendar in calendars))
    except Refusal, OSError:
        pass  # the run itself will say what is wrong
    models = given.get("study") or ", ".join(given.get("models") or ())
    name = " · ".join(filter(None, [f"{command} {', '.join(fisheries)}".strip(), when, models]))
    return name if fisheries or not given.get("period") else f"{command}: no {given['period']} fishery"
