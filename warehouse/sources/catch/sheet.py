"""A table with a header, whatever kind of file holds it."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import polars as pl
import polars.selectors as cs

from warehouse.errors import Refusal

MOST_ROWS_ABOVE_HEADER = 100
BLOCK_ROWS = 250_000


@lru_cache(4096)
def folded(name: str) -> str:
    """A name without its case, spaces, line breaks and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def count_matches(row: Sequence[str], expected: Collection[str]) -> int:
    """How many of the expected names the row has; `A|B` is one name with two spellings."""
    cells = {folded(cell) for cell in row}
    return sum(not cells.isdisjoint(map(folded, [name, *name.split("|")])) for name in expected)


def numbered(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Any table's rows as a sheet holds them. By way of text, a single-precision 12.1 stays 12.1."""
    rows = rows.rename({name: str(place) for place, name in enumerate(rows.collect_schema())})
    texts = ~(cs.integer() | cs.by_dtype(pl.Float64) | cs.date() | cs.nested() | cs.binary())
    rows = rows.with_columns(texts.cast(pl.String), (cs.nested() | cs.binary()).is_null().cast(pl.String))
    return rows.with_row_index("line", 1).with_columns(overflows=False)


@dataclass(frozen=True)
class Sheet:
    """Columns go by their place in the header, as text ("0", "1"...), since headers may repeat or be empty."""

    path: str
    part: str  # the worksheet or zip member, as it follows the path in messages
    header: Sequence[str]
    rows: pl.LazyFrame  # also has each row's `line`, and `overflows` where it is longer than the header
    point_is_decimal: bool = True  # false where 1.200 could as well be twelve hundred
    ends_open: bool = False  # the last row has no line end, so it may have been cut

    @property
    def name(self) -> str:
        return self.path + self.part

    def blocks(self, columns: Collection[str]) -> Iterator[pl.DataFrame]:
        return self.rows.select(*sorted(columns), "line", "overflows").collect_batches(chunk_size=BLOCK_ROWS)

    def title(self, column: str) -> str:
        return " ".join(self.header[int(column)].split())

    def values(self, column: str) -> set[str]:
        """The first thousand distinct values, in upper case."""
        distinct = self.rows.select(pl.col(column).cast(pl.String)).unique(maintain_order=True).head(1000).collect()
        return set(distinct[column].drop_nulls().str.strip_chars().str.to_uppercase()) - {""}

    def matching(self, pattern: str) -> dict[str, str]:
        """The columns whose folded names match, by those names."""
        names = {folded(name): str(place) for place, name in enumerate(self.header)}
        return {name: column for name, column in names.items() if re.fullmatch(pattern, name)}

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that the header has."""
        for name in names:
            places = [place for place, cell in enumerate(self.header) if folded(cell) == folded(name)]
            if len(places) > 1:
                places = [place for place in places if self.header[place].strip() == name] or places
            if len(places) > 1:
                raise Refusal(f"{self.name}: {len(places)} columns are headed `{name}`. Rename all but one.")
            if places:
                return str(places[0])
        return None

    def need(self, *names: str) -> str:
        if column := self.find(*names):
            return column
        # A file with no header has a row of data in its place, and figures must not reach the message.
        titles = [" ".join(cell.split()) for cell in self.header if re.match(r"\s*[^\W\d]\D*\d?\D*$", cell)]
        nearest = difflib.get_close_matches(names[0], titles, n=1)
        mend = f"Did you mean `{nearest[0]}`?" if nearest else f"Its columns are {', '.join(titles[:40])}."
        raise Refusal(f"{self.name}: there is no column `{names[0]}`. {mend}")

    def wanted(self, values: Mapping[str, Collection[str]]) -> dict[str, Collection[str]]:
        """By column, for each header that has values; `A|B` is one header with two spellings."""
        return {self.need(*header.split("|")): each for header, each in values.items() if each}

    def refuse(self, rows: pl.DataFrame, cause: str) -> None:
        """If there are any such rows."""
        if rows.height:
            raise Refusal(f"{self.name}, line {rows['line'][0]}: {cause}")
