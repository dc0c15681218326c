"""What readers have to tell the user goes to standard error, or to a caller that watches the reading."""

from __future__ import annotations

from contextvars import ContextVar

from rl_summ.common.console import say

_WARNING = "warning: "
current: ContextVar[Watch | None] = ContextVar("watch", default=None)


class Watch:
    """Enter it in the thread that reads. Nothing is then printed."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def __enter__(self) -> Watch:
        self._token = current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        current.reset(self._token)

    @property
    def warnings(self) -> list[str]:
        return [message.removeprefix(_WARNING) for message in self.messages if message.startswith(_WARNING)]


def tell(message: str) -> None:
    (watch.messages.append if (watch := current.get()) else say)(message)


def warn(message: str) -> None:
    """For what could not be read, or may have been misread."""
    tell(_WARNING + message)
