"""A fixed day for tests of what happens "today". The clock goes on ticking from its noon."""

import sys
from datetime import date, datetime, time

import time_machine

TODAY = date(2025, 3, 14)


def on_day(day=TODAY):
    return time_machine.travel(datetime.combine(day, time(12)).timestamp())


if __name__ == "__main__":  # the `fishcast` command, on that day
    from flows.cli.main import main

    with on_day():
        sys.exit(main())
