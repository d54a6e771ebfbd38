"""The protocol through which long work reports progress and notices."""

from typing import Protocol


class Reporter(Protocol):
    def progress(self, activity: str, done: int, total: int) -> None:
        """`done` of `total` steps of an activity are over."""

    def notice(self, message: str) -> None:
        """Something happened that the user should hear of, though the work goes on."""


class Silent:
    """A reporter for work that nobody watches."""

    def progress(self, activity: str, done: int, total: int) -> None:
        pass

    def notice(self, message: str) -> None:
        pass


class Notices(Silent):
    """Keeps the notices, for a caller who gets them with the answer."""

    def __init__(self) -> None:
        self.heard: list[str] = []

    def notice(self, message: str) -> None:
        self.heard.append(message.encode(errors="replace").decode())
