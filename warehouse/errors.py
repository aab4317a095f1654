from collections.abc import Collection
from difflib import get_close_matches


class Refusal(Exception):
    """Something the user can mend. The message names the file, the place and the cause, and is shown as it is.

    It also reaches logs and the published file, so it never quotes a logbook's positions or catches.
    """


def likely_mend(word: str, choices: Collection[str]) -> str:
    if close := get_close_matches(word.lower(), list(choices), n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(choices)}" if choices else "there are none"
