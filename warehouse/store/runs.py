"""The log of each run: its status, its checks and the inputs behind its forecasts."""

from datetime import UTC, datetime
from importlib.metadata import version

from warehouse.store.database import Database, insert

VERSION = version("fishcast")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def start_run(db: Database, run_id: str, command: str, is_simulated: bool) -> list[str]:
    """Returns the earlier runs that never finished. We hold the lock, so they were killed."""
    killed = db.execute("UPDATE runs SET status = 'interrupted' WHERE status = 'running' RETURNING run_id").fetchall()
    run = {"run_id": run_id, "command": command, "started_at": now(), "version": VERSION, "is_simulated": is_simulated}
    insert(db, "runs", [run], status="running")
    return [run_id for (run_id,) in killed]


def finish_run(db: Database, run_id: str, status: str, message: str | None) -> None:
    db.execute(
        "UPDATE runs SET status = ?, message = ?, finished_at = ? WHERE run_id = ?", [status, message, now(), run_id]
    )


def repeat_checks(db: Database, run_id: str, fishery: str, earlier_run_id: str) -> None:
    """For a run that serves an earlier run's forecasts again: the same rows have the same verdicts."""
    db.execute(
        "INSERT INTO checks SELECT * REPLACE (? AS run_id) FROM checks WHERE run_id = ? AND fishery = ? "
        "AND regexp_matches(subject, '^(freshness|features|forecasts)')",
        [run_id, earlier_run_id, fishery],
    )


def repeat_source_checks(db: Database, run_id: str, fishery: str) -> None:
    """Unchanged sources are not checked again, but a run's forecasts should still lead to their verdicts."""
    db.execute(
        "INSERT INTO checks SELECT checks.* REPLACE ($1 AS run_id) FROM checks JOIN private.validated "
        "USING (run_id, fishery) WHERE subject = source AND fishery = $2 AND run_id <> $1",
        [run_id, fishery],
    )
