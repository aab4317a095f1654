"""A run's Prefect artifacts. They may be passed on, so they quote no message: one can name a file or a fished cell."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from duckdb import DuckDBPyConnection
from prefect.artifacts import create_markdown_artifact

from warehouse.report.shown import define_shown_forecasts

MOST_ROWS = 200
OF_RUN = "run_id = (FROM this_run SELECT id)"
OF_FISHERIES = "fishery IN (FROM this_run SELECT unnest(fisheries))"
MODELS_OF_RUN = f"SELECT model_id FROM forecast_sets WHERE {OF_RUN}"


class Table(NamedTuple):
    about: str
    if_empty: str
    query: str  # its first column heads a table of the others, for the UI has room for about seven


TABLES = {
    "top-grounds": Table(
        "The five best grounds with a fishing history at the nearest lead, as served after this run. "
        "Those that fewer than three vessels fished are left out.",
        "These fisheries have no ensemble forecast, or its grounds are all closed or withheld.",
        f"""
        SELECT format('{{}} from {{}}, issued {{}}, in {{}}', fishery, target_start, issued, unit),
               rank, lat, lon, cpue, cpue_p10, cpue_p90, p_central
        FROM shown_forecasts WHERE {OF_FISHERIES} AND rank <= 5
        QUALIFY lead = min(lead) OVER (PARTITION BY fishery) ORDER BY fishery, rank""",
    ),
    "input-freshness": Table(
        "The newest usable period of each source, and its age in months at the issue.",
        "This run made no forecast. The check results name any source that is late.",
        f"""
        SELECT fishery || ', issued ' || issued, source, newest_period, age_months AS age,
               delay_months AS "usual delay", max_age_months AS "limit",
               CASE WHEN is_late THEN 'LATE' ELSE 'as usual' END AS verdict
        FROM input_ages WHERE {OF_RUN}
        QUALIFY issued = max(issued) OVER (PARTITION BY fishery) ORDER BY fishery, source""",
    ),
    "check-results": Table(
        "Checks by subject, failures first. The run's log and `fishcast status` say where each one failed.",
        "Nothing was checked in this run.",
        f"""
        SELECT fishery, subject,
               CASE WHEN bool_and(success) THEN 'passed' WHEN bool_and(success OR severity = 'warning') THEN 'warning'
                    ELSE 'FAILED' END AS verdict,
               count(*) FILTER (success) || ' of ' || count(*) AS passed,
               string_agg(DISTINCT expectation, '; ') FILTER (NOT success) AS "not met"
        FROM checks WHERE {OF_RUN} GROUP BY fishery, subject
        ORDER BY bool_and(verdict = 'passed') OVER (PARTITION BY fishery), fishery, verdict = 'passed', subject""",
    ),
    "training-scores": Table(
        "The models behind this run's forecasts, with their weights in the ensemble.",
        "This run used no model.",
        f"""
        SELECT fishery || ', issued ' || issued, model,
               CASE WHEN status = 'failed' THEN 'FAILED' WHEN NOT {OF_RUN} THEN 'reused'
                    ELSE concat('trained on ', device, ' in ' || round(seconds, 1) || ' s') END AS status,
               samples, cpue_weight AS "cpue weight", p_central_weight AS "central weight",
               array_to_string(
                   [key || ' ' || round((scores ->> key)::DOUBLE, 3) FOR key IN json_keys(scores)], ', ') AS scores
        FROM models LEFT JOIN (
            SELECT fishery, member AS model, avg(cpue_weight) AS cpue_weight, avg(p_central_weight) AS p_central_weight
            FROM ensemble_weights WHERE model_id IN ({MODELS_OF_RUN}) GROUP BY ALL
        ) USING (fishery, model)
        WHERE model_id IN ({MODELS_OF_RUN}) OR status = 'failed' AND {OF_RUN}
        ORDER BY bool_and(models.status <> 'failed') OVER (PARTITION BY fishery, issued),
                 fishery, issued DESC, model""",
    ),
    "skill": Table(
        "The share of climatology's squared error that is removed, with its 90% interval: above 0 is better.",
        "There is no track record yet. `fishcast backtest` makes one.",
        f"""
        SELECT concat_ws(', ', fishery, model, kind, 'catch ' || catch_delay || ' months late'),
               lead, periods, skill, skill_low, skill_high, hit_rate, coverage
        FROM skill WHERE {OF_FISHERIES}
        QUALIFY model = 'ensemble' OR NOT bool_or(model = 'ensemble') OVER (PARTITION BY fishery, kind)
        ORDER BY fishery, kind DESC, catch_delay, model, lead""",
    ),
}


def create_artifacts(snapshot: DuckDBPyConnection, run_id: str, fisheries: Sequence[str], is_simulated: bool) -> None:
    define_shown_forecasts(snapshot)
    for key, table in TABLES.items():
        query = f"WITH this_run AS (SELECT ? AS id, ?::VARCHAR[] AS fisheries) {table.query}"
        result = snapshot.execute(query, [run_id, fisheries])
        header, rows = [column[0] for column in result.description], result.fetchall()
        markdown = markdown_tables(header, rows) if rows else table.if_empty
        create_markdown_artifact(markdown, key, f"Simulated data. {table.about}" if is_simulated else table.about)


def markdown_tables(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    parts = []
    for title, group in groupby(rows[:MOST_ROWS], itemgetter(0)):
        lines = [header[1:], ["---"] * len(header[1:]), *([_cell(value) for value in row[1:]] for row in group)]
        parts += [f"### {_cell(title)}", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    if len(rows) > MOST_ROWS:
        parts.append(f"And {len(rows) - MOST_ROWS:,} more rows.")
    return "\n\n".join(parts)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 3):g}"
    if not isinstance(value, str):
        return "" if value is None else str(value)
    # Names and paths come from users: an image among them would be fetched by whoever looks.
    return re.sub(r"[\\`*_\[\]<>|&~!#$]", r"\\\g<0>", " ".join(value.split()))
