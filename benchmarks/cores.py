"""Ten real fisheries from an empty home: on two cores and on one, beside a single fishery, and a month later."""

import os
import tempfile
from pathlib import Path

from benchmarks.measure import add_a_year_of_ocean, copy_of_project, fishcast, show

RUN = ("run", "--issue", "2019-01")


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = copy_of_project("wide", folder)
        os.sched_setaffinity(0, cores[:2])
        one = fishcast(config, folder / "one", *RUN, "--fishery", "yellowfin_west")
        show("one fishery, two cores", one)
        show("ten fisheries, two cores", ten := fishcast(config, folder / "ten", *RUN), one, "one fishery")
        os.sched_setaffinity(0, cores[:1])
        show("ten fisheries, one core", fishcast(config, folder / "slow", *RUN), ten, "two cores")
        os.sched_setaffinity(0, cores[:2])
        add_a_year_of_ocean(folder)
        for issue in ("2019-02", "2019-03"):  # the first also brings December's ONI, which kriging trains on
            later = fishcast(config, folder / "ten", "run", "--issue", issue)
            show(f"new ocean data, {later.output.count('trained on')} fits", later, ten, "the first run")


if __name__ == "__main__":
    main()
