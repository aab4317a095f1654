"""Dates as people type them. Whether the day or the month comes first is never guessed."""

from collections.abc import Iterable
from datetime import date

import polars as pl

from warehouse.sources.catch.sheet import Sheet
from warehouse.sources.catch.spelling import tidy

ORDERS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}  # where the year, month and day stand
MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
MONTH_NUMBERS = {name: n for n, month in enumerate(MONTHS, 1) for name in (month, str(n), f"{n:02}")}
CLOCK = r"(^|[T ,_]+)(上午|下午)? *[0-9]{1,2}:[0-9]{2}.*|(?<digit>[0-9])T[0-9]{4,6}Z?$"
WEEKDAY = r"\b(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|\bOF\b"
EXCEL_EPOCH = date(1899, 12, 30)
EARLIEST_SHORT_YEAR = 1950


def without_clock(texts: pl.Series) -> pl.Series:
    """With times of day, hardly two rows would share a spelling."""
    return texts.str.replace(r"[T ][0-9]{1,2}:.*", "") if texts.head(100).str.contains(":").any() else texts


def clock(texts: pl.Series) -> pl.Series:
    """The time of day; empty for none, and for midnight, which is how spreadsheets write none."""
    return texts.cast(pl.String).str.extract(r"0?(\d+:\d\d)").replace("0:00", None).fill_null("")


def all_iso(texts: pl.Series) -> pl.Series | None:
    """The days, if every one is written like 2024-07-31, as in most large files."""
    if not texts.head(100).str.contains(r"^\d{4}-\d\d-\d\d$").all():
        return None
    in_runs = texts.head(1000).n_unique() < 10  # only then is caching cheaper than parsing
    days = texts.str.to_date("%Y-%m-%d", strict=False, cache=in_runs)
    return days if days.null_count() == texts.null_count() and not (days < date(1000, 1, 1)).any() else None


def readings(texts: pl.Series) -> pl.DataFrame:
    """For each `text`, its day in each of `ORDERS` (null if it has none), and whether it is just a `month`."""
    text = pl.col("tidy")
    rows = texts.to_frame("text").with_columns(tidy=tidy(pl.col("text")).str.replace(CLOCK, "$digit"))
    rows = rows.with_columns(
        serial=text.str.extract(r"^([2-6][0-9]{4})([.,][0-9]*)?$").cast(pl.Int32),
        parts=text.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})?([0-9]{4}|[0-9]{6})?(\.0)?$", "$1-$2-$3")
        .str.replace_all(WEEKDAY, "")
        .str.replace_all(r"([0-9])(ST|ND|RD|TH)\b", "$1")
        .str.replace_all(r"([A-Z]{3})[A-Z]*", "$1")
        .str.extract_all(r"[0-9]+|[A-Z]+"),
    )
    parts = pl.col("parts").list
    first, second, _ = fields = [parts.get(place, null_on_oob=True) for place in range(3)]
    month = pl.coalesce(_day(first, second, pl.lit("1"), short=False), _day(second, first, pl.lit("1"), short=False))
    rows = rows.with_columns(
        month=pl.when(parts.len() == 2).then(month),
        **{
            order: pl.when(parts.len() == 3).then(_day(fields[y], fields[m], fields[d], short=True))
            for order, (y, m, d) in ORDERS.items()
        },
    )
    certain = pl.coalesce(
        pl.lit(EXCEL_EPOCH) + pl.duration(days="serial"),
        "month",
        pl.when(first.str.len_bytes() == 4).then("ymd"),
        pl.when(text.str.contains("年")).then("ymd"),
        pl.when(text.str.contains("[A-Z]{3}") & pl.col("parts").list.eval(pl.element().is_in(MONTHS)).list.any()).then(
            pl.coalesce("dmy", "mdy")
        ),
    )
    days = {order: pl.coalesce(certain, order) for order in ORDERS}
    return rows.select("text", **days, month=pl.col("month").is_not_null())


def _day(year: pl.Expr, month: pl.Expr, day: pl.Expr, short: bool) -> pl.Expr:
    digits, number = year.str.len_bytes(), year.cast(pl.Int32, strict=False)
    whole: pl.Expr = pl.when(digits == 4).then(number)
    if short:
        recent = pl.when(number + 2000 <= date.today().year).then(number + 2000)
        old = pl.when(number + 1900 >= EARLIEST_SHORT_YEAR).then(number + 1900)
        whole = pl.coalesce(whole, pl.when(digits == 2).then(pl.coalesce(recent, old)))
    text = pl.concat_str(whole, month.replace_strict(MONTH_NUMBERS, default=None), day, separator="-")
    return text.str.to_date("%Y-%m-%d", strict=False)


def order_matters() -> pl.Expr:
    return pl.col("dmy").ne_missing(pl.col("mdy")) | pl.col("dmy").ne_missing(pl.col("ymd"))


def settle_order(sheet: Sheet, blocks: Iterable[pl.DataFrame]) -> str:
    """The one order in which all of a sheet's dates can be read, from blocks of `text` and `line`."""
    firsts = (block.unique("text", keep="first", maintain_order=True) for block in blocks)
    every = pl.concat(
        readings(block["text"]).with_columns(block["line"]).unique(list(ORDERS), keep="first") for block in firsts
    ).sort("line")
    dates = every.filter(order_matters())
    possible = [order for order in ORDERS if not dates[order].has_nulls()]
    mend = 'Set date_order to "dmy", "mdy" or "ymd".'
    usual = min(ORDERS, key=lambda order: dates[order].null_count())
    odd = dates.filter(pl.col(usual).is_null())
    sheet.refuse(odd, f"this date has its day and month in another order than the rest. Mend it. Or: {mend}")
    doubtful = dates.filter(pl.min_horizontal(possible) != pl.max_horizontal(possible))
    example = str(doubtful["text"].first()).strip()
    sheet.refuse(doubtful, f"the order of day, month and year in {example} is ambiguous. {mend}")
    _refuse_half_converted(sheet, every.filter(~order_matters(), ~pl.col("month")), dates[usual])
    return usual


def _refuse_half_converted(sheet: Sheet, certain: pl.DataFrame, typed: pl.Series) -> None:
    """A spreadsheet set to the other order swaps day and month up to the 12th, and leaves later days as text."""
    day = pl.col("ymd").dt.day()
    swappable = certain.filter((day <= 12).all() & (day != pl.col("ymd").dt.month()))
    if swappable.height >= 2 and (typed.dt.day() > 12).all():
        sheet.refuse(
            swappable,
            "dates up to the 12th are spelled one way and later ones another, as when a spreadsheet has swapped "
            "day and month. Mend them, or set date_order if they are right.",
        )
