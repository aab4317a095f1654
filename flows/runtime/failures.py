"""How failures are put to the user."""

from collections.abc import Sequence

from warehouse.errors import Refusal

FAILED, PARTIAL, INTERRUPTED = 1, 3, 130


class RunFailed(Exception):
    """Raised after publishing, if a fishery failed or a model was left out."""

    def __init__(self, failures: Sequence[str], left_out: Sequence[str]) -> None:
        super().__init__(failures, left_out)
        self.exit_status = FAILED if failures else PARTIAL

    def __str__(self) -> str:
        return "\n".join(message for messages in self.args for message in messages)


def is_foreseen(error: BaseException | None) -> bool:
    return isinstance(error, Refusal | RunFailed | OSError) or type(error).__name__ in ("CannotTrain", "IOException")


def is_interruption(error: BaseException | None) -> bool:
    """Libraries turn Ctrl-C into errors of their own, and DuckDB's keeps no link to it."""
    if error is None:
        return False
    is_duckdbs = str(error) == "Query interrupted" or ": KeyboardInterrupt" in str(error)
    is_itself = isinstance(error, KeyboardInterrupt) or is_duckdbs
    return is_itself or is_interruption(error.__context__)


def cause_of(error: BaseException) -> str:
    """Errors that we foresaw speak for themselves; the others keep their type. Ctrl-C is no cause: it is raised."""
    if is_interruption(error):
        raise KeyboardInterrupt
    return str(error) if is_foreseen(error) else f"{type(error).__name__}: {error}"
