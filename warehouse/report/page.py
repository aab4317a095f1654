"""Puts the contents, the scripts and the plotting library into one file."""

from datetime import UTC, date, datetime
from operator import contains
from pathlib import Path

from bokeh.resources import Resources
from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined

from warehouse.exports.files import replacing
from warehouse.permissions import keep_private
from warehouse.report.contents import TOP_GROUNDS, contents

NO_FIGURE = "–"


def write_report(db: DuckDBPyConnection, path: Path, is_private: bool = False) -> None:
    """A private page has the figures of withheld cells too."""
    templates = Environment(
        loader=PackageLoader("warehouse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": _figure, "percent": _percent, "period": _period, "degrees": _degrees}
    templates.tests["contains"] = contains
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    page = templates.get_template("page.html").render(
        **contents(db, is_private),
        is_private=is_private,
        written=datetime.now(UTC),
        scripts=_scripts(),
        top_grounds=TOP_GROUNDS,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
    if is_private:
        keep_private(path)


def _scripts() -> list[str]:
    bokeh = Resources("inline", components=["bokeh", "bokeh-api"], log_level="warn").js_raw
    own = sorted(Path(__file__).with_name("scripts").glob("*.js"))
    return [*bokeh, *(path.read_text(encoding="utf-8") for path in own)]


def _figure(value: float | None, decimals: int, sign: str = "") -> str:
    return NO_FIGURE if value is None else f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def _percent(share: float | None, sign: str = "") -> str:
    return NO_FIGURE if share is None else _figure(100 * share, 0, sign) + "%"


def _period(start: date | None, period: str) -> str:
    if start is None:
        return NO_FIGURE
    return f"{start:%b %Y}" if period == "month" else f"{start.day} {start:%b %Y}"


def _degrees(value: float, hemispheres: str) -> str:
    return f"{abs(value):g}°{hemispheres[value < 0]}"
