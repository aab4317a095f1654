"""The Prefect events that someone should hear of. Each has a `message` in its payload."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from duckdb import DuckDBPyConnection
from prefect import get_client
from prefect.client.schemas.filters import TaskRunFilter
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed, State

FAILED, STALE, UNSKILLED = "fishcast.run.failed", "fishcast.inputs.stale", "fishcast.skill.below-climatology"

STALE_INPUTS = """
    SELECT fishery, string_agg(message, '; ' ORDER BY message) FROM checks
    WHERE run_id = ? AND subject = 'freshness' AND NOT success GROUP BY fishery
"""
# A record too short for an interval is too short for an alarm.
LOST_SKILL = """
    SELECT fishery, 'live forecasts have been worse than climatology at ' || string_agg(
        format('lead {} (skill {:.2f} over {} periods)', lead, skill, periods), ', ' ORDER BY lead)
    FROM skill
    WHERE kind = 'live' AND model = 'ensemble' AND skill < 0 AND skill_low IS NOT NULL
        AND fishery IN (SELECT unnest(?))
    GROUP BY fishery
"""


def announce_findings(snapshot: DuckDBPyConnection, run_id: str, fisheries: Sequence[str]) -> None:
    for event, query, about in ((STALE, STALE_INPUTS, run_id), (UNSKILLED, LOST_SKILL, fisheries)):
        for fishery, message in snapshot.execute(query, [about]).fetchall():
            _emit(event, f"fishcast.fishery.{fishery}", fishery, message)


def announce_failure(flow: Any, flow_run: Any, state: Any) -> None:
    """A flow's hook. A worker calls it too, when the flow's process was killed."""
    cause = (state.message or state.name).removeprefix("Flow run encountered an exception: ")
    _emit(FAILED, f"prefect.flow-run.{flow_run.id}", flow_run.name, cause.removeprefix("RunFailed: "))


def close_killed(flow_run_ids: Iterable[str]) -> None:
    """A killed process leaves its flow run and its tasks shown as running."""
    for flow_run_id in flow_run_ids:
        with suppress(ObjectNotFound), get_client(sync_client=True) as client:
            flow_run = client.read_flow_run(UUID(flow_run_id))
            if flow_run.state_type in ("PENDING", "RUNNING"):
                state: State = Crashed(message="The process was killed, or the machine stopped.")
                client.set_flow_run_state(flow_run.id, state, force=True)
                announce_failure(None, flow_run, state)
            close_tasks(None, flow_run, flow_run.state)


def close_tasks(flow: Any, flow_run: Any, state: Any) -> None:
    """A flow's hook. Its worker processes are killed when it is stopped, and cannot say so themselves."""
    unfinished = {"flow_run_id": {"any_": [flow_run.id]}, "state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    with get_client(sync_client=True) as client:
        for task_run in client.read_task_runs(task_run_filter=TaskRunFilter.model_validate(unfinished)):
            client.set_task_run_state(task_run.id, Crashed(message="The run was stopped."), force=True)


def _emit(event: str, resource_id: str, name: str, message: str) -> None:
    resource = {"prefect.resource.id": resource_id, "prefect.resource.name": name}
    emit_event(event, resource, payload={"message": message})
