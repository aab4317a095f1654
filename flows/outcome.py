"""How failures are put to the user."""

import logging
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


def cause_of(error: BaseException) -> str:
    """Errors that we foresaw speak for themselves; the others keep their type, and their traceback in the log."""
    if isinstance(error, Refusal | RunFailed | OSError) or type(error).__name__ in ("CannotTrain", "IOException"):
        return str(error)
    logging.getLogger("fishcast").debug("unexpected error", exc_info=error)
    return f"{type(error).__name__}: {error}"
