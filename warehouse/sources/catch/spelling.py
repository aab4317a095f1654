"""Numbers and positions as people type them. A blank becomes null, and what cannot be read becomes NaN."""

from collections.abc import Callable

import polars as pl

BLANKS = ["", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "-", "--", "–", "—", "/", "\\N"]
HEMISPHERE_WORDS = {"NORTH": "N", "SOUTH": "S", "EAST": "E", "WEST": "W"}
HEMISPHERE_WORDS |= {"北纬": "N", "南纬": "S", "东经": "E", "西经": "W"}

UNIT_WORDS = {
    "hooks": ("HOOKS", "HOOK", "NO.HOOKS", "钩", "枚"),
    "days": ("DAYS", "DAY", "D", "D.FISH", "天"),
    "sets": ("SETS", "SET", "NO.SETS", "网次"),
    "hours": ("HOURS", "HOUR", "HRS", "HR", "H", "FISH.HOUR", "小时"),
    "fish": ("FISH", "NO", "NR", "NUMBER", "PCS", "尾"),
    "kg": ("KG", "KGS", "公斤", "千克"),
    "tonnes": ("TONNES", "TONNE", "T", "MT", "吨"),
}

# One mark before three digits is a decimal mark in one country and a thousands mark in the next.
DOUBTFUL = r"^[+-]?[1-9]\d{0,2}MARK\d{3}$"
PART = r"(\d+(?:\.\d+)?)"
# Unicode's compatibility form has turned º into O by now, and ″ into two primes.
DEGREES = rf"^([NSEW])? *([+-])?{PART}(?:[°O度D: -]+{PART}(?:['′’分: -]+{PART})?)?[°O度'′’分\"”秒 ]*([NSEW])?$"


def tidy(text: pl.Expr) -> pl.Expr:
    """Upper case, in plain digits and minus signs, without padding or a spreadsheet's marks of text."""
    text = text.str.replace_many(["˚", "´", "−"], ["°", "'", "-"]).str.normalize("NFKC")
    text = text.str.to_uppercase().str.replace_all(r"[\p{Cf}\x00\x1a]|^\s*'", "").str.replace(r'^="(.*)"$', "$1")
    text = text.str.strip_chars()
    return pl.when(~text.is_in(BLANKS)).then(text)


def by_distinct(text: pl.Series, read: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    """Reads each spelling once, however many rows have it."""
    text = text.cast(pl.String)
    distinct = text.unique().to_frame("text").with_columns(tidy=tidy(pl.col("text")))
    values = distinct.select(read(pl.col("tidy"))).to_series()
    if values.dtype == pl.String and values.equals(distinct["text"]):
        return text
    return text.replace_strict(distinct["text"], values, return_dtype=values.dtype)


def all_plain(values: pl.Series) -> pl.Series | None:
    """The numbers, if every one is written as a program would."""
    numbers = values.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == values.null_count() else None


def code(text: pl.Expr) -> pl.Expr:
    """A name or a number, the same whether a spreadsheet or a text file held it."""
    return text.str.replace(r"^0*(\d+)([.,]0+)?$", "$1").str.replace_all(r"\s+", " ")


def bare(text: pl.Expr) -> pl.Expr:
    """As `code`, but for comparing only: without punctuation or a time of midnight."""
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False).cast(pl.String)
    return pl.coalesce(number, text.str.replace_all(r"\W|_| 00:00:00$", ""), pl.lit(""))


def words_for(unit: str) -> tuple[str, ...]:
    return UNIT_WORDS.get(unit, (unit.upper(), unit.upper().removesuffix("S")))


def decimal_mark(amounts: pl.Series, positions: pl.Series) -> str | None:
    """The mark that these values show to be the decimal one, if they agree on it."""
    amounts = amounts.str.replace_all(r"[^\d.,]+$|^[^\d.,]+", "")

    def shown(mark: str, other: str) -> bool:
        certain = amounts.filter(~amounts.str.contains(DOUBTFUL.replace("MARK", mark)))
        as_decimal = pl.concat([certain, positions]).str.contains(rf"^[^{mark[1]}]*\d{mark}\d+[^.,]*$")
        return as_decimal.any() or certain.str.contains(rf"\d{other}\d{{3}}{other}\d").any()

    point, comma = shown("[.]", "[,]"), shown("[,]", "[.]")
    return None if point == comma else "." if point else ","


def is_doubtful(text: pl.Expr, marks: str) -> pl.Expr:
    return text.str.contains(DOUBTFUL.replace("MARK", f"[{marks}]"))


def without_unit(text: pl.Expr, unit: str) -> pl.Expr:
    """Only the declared unit goes, so `5 lb` in a column of kg stays unreadable."""
    return text.str.replace(rf"(\d) *({'|'.join(map(pl.escape_regex, words_for(unit)))})$", "$1")


def whole(text: pl.Expr) -> pl.Expr:
    """A year or a code that a spreadsheet has formatted as an amount, like 2,019.00."""
    return text.str.replace(r"[.,]0{1,2}$", "").str.replace_all(r"[., '’](\d{3})", "$1")


def number(text: pl.Expr, decimal: str) -> pl.Expr:
    """`decimal` settles the doubtful numbers; the others can be read one way only."""
    text = _minus_first(text).str.replace_all(r"\b[ '’](\d{3})\b", "$1")
    grouped = is_doubtful(text, "." if decimal == "," else ",") | text.str.contains(
        r"^[+-]?\d{1,3}((\.\d{3}){2,}|(,\d{2,3})+,\d{3})$"
    )
    plain = (
        pl.when(grouped)
        .then(text.str.replace_all("[.,]", ""))
        .when(text.str.contains(r"\d,\d{3}\.\d*$"))
        .then(text.str.replace_all(",", ""))
        .when(text.str.contains(r"\d\.\d{3},\d*$"))
        .then(text.str.replace_all(r"\.", ""))
        .otherwise(text)
    )
    return _or_nan(text, plain.str.replace(",", ".").cast(pl.Float64, strict=False))


def degrees(text: pl.Expr, positive: str, negative: str) -> pl.Expr:
    """Reads -12.5, 12.5S, S 12 30, 12°30'15"S and 南纬12度30分."""
    text = _minus_first(text).str.replace_many(HEMISPHERE_WORDS).str.replace_all(",", ".")
    before, sign, units, minutes, seconds, after = (
        text.str.extract_groups(DEGREES).struct.field(str(group)) for group in range(1, 7)
    )
    minutes, seconds = minutes.cast(pl.Float64).fill_null(0), seconds.cast(pl.Float64).fill_null(0)
    size = units.cast(pl.Float64) + minutes / 60 + seconds / 3600
    side = pl.concat_str(before, after, sign, ignore_nulls=True)
    signs = {"": 1, "+": 1, positive: 1, f"{positive}+": 1, "-": -1, negative: -1, f"{negative}-": -1}
    typed = pl.when(minutes < 60, seconds < 60).then(size * side.replace_strict(signs, default=None))
    return _or_nan(text, pl.coalesce(text.cast(pl.Float64, strict=False), typed))


def cwp_square(text: pl.Expr) -> pl.Expr:
    """`lat` and `lon` of the centre, and `side`, from codes of 7 digits or of 11 with minutes.

    A code is size, quadrant, and the corner nearest to 0°, 0°. Publishers disagree on all sizes but 5 and 6
    (1° and 5°), so the others get an infinite side, which fits in no cell.
    """
    digits = whole(text).str.replace(r"^(\d{4})00(\d{3})00$", "$1$2")
    digits = pl.when(digits.str.contains("^[1-9][1-4][0-9]{5}$")).then(digits).cast(pl.Int32)
    side = (digits // 10**6).replace_strict({5: 1.0, 6: 5.0}, default=float("inf"))
    quadrant, half = digits // 10**5 % 10, pl.when(side.is_finite()).then(side / 2).otherwise(0.5)
    lat = (digits // 1000 % 100 + half) * pl.when(quadrant.is_in([2, 3])).then(-1).otherwise(1)
    lon = (digits % 1000 + half) * pl.when(quadrant >= 3).then(-1).otherwise(1)
    return pl.struct(lat=_or_nan(text, lat), lon=_or_nan(text, lon), side=side)


def _minus_first(text: pl.Expr) -> pl.Expr:
    return text.str.replace(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", "-$1$2")


def _or_nan(text: pl.Expr, value: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null()).then(value.fill_null(float("nan")))
