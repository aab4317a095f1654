class Refusal(Exception):
    """Something the user can mend. The message names the file, the place and the cause, and is shown as it is.

    It also reaches logs and the published file, so it never quotes a logbook's positions or catches.
    """
