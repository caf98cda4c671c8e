"""How slow steps say what they are doing. The library only logs; the command line draws."""

import logging

log = logging.getLogger("relmark")


def report(task: str, done: int, total: int | None = None) -> None:
    log.info("%s: %d%s", task, done, f"/{total}" if total else "", extra={"progress": (task, done, total)})
