"""How far a running mean, such as ONI, reaches past the month that it is dated by."""

import re
from itertools import product
from pathlib import Path

import polars as pl

from warehouse.sources.index_layout import NAMES

RUNS = [(NAMES * 2)[first : first + length] for first, length in product(range(12), range(2, 6))]
LAST_MONTHS = {
    spelling: NAMES.index(run[-1]) + 1
    for run in RUNS
    for spelling in ("".join(name[0] for name in run), "".join(run), run[0] + run[-1])
}
LENGTHS = {"TWO": "2", "THREE": "3", "FIVE": "5"}
RUNNING = r"(\d+|TWO|THREE|FIVE)[ _-]?(?:MONTHS?|MON?)\W{0,2}(?:RUNNING|MOVING|ROLLING|CENT|MEAN|AVERAGE|SEASON)"
CENTRED = {r"(?<![A-Z])R?ONI(?![A-Z])|OCEANIC NI": 1, r"(?<![A-Z])TNI(?![A-Z])|TRANS.NI.O": 2}


def months_ahead(path: Path, encoding: str | None, values: pl.DataFrame, name: str) -> int:
    """By the seasons that head the columns or label the rows of `values`, or else by what the index is called."""
    text = path.read_text(encoding or "utf-8-sig").upper()
    lines = re.sub(r"(?<=[A-Z])[-/\u2013](?=[A-Z])", "", text).split("\n")
    ends = [[LAST_MONTHS[word] for word in re.findall("[A-Z]+", line) if word in LAST_MONTHS] for line in lines]
    labelled = [(line[0], 1) for line in ends if len(line) >= 12]
    rows = [(ends[line - 1][0], month.month) for month, line in values.select("month", "line").rows() if ends[line - 1]]
    if 2 * len(rows) > len(values):  # fewer are stray words of notes
        labelled += rows
    if labelled:
        return max(0, *((last - dated + 6) % 12 - 6 for last, dated in labelled))
    words = f"{name} {path.name} {text}".upper()
    stated = [int(LENGTHS.get(length, length)) // 2 for length in re.findall(RUNNING, words)]
    return max([0, *stated, *(ahead for pattern, ahead in CENTRED.items() if re.search(pattern, words))])
