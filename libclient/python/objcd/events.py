"""A world's events, on a connection of their own, so that one thread can wait for them while another asks."""

from __future__ import annotations

from ._closing import Closing
from ._dial import dial
from ._records import read
from .results import Event


class Subscription(Closing):
    """An iterator: a map and a load event for each image that is there, then every event, with no gap and no repeat.

    It ends when it is closed, from any thread, or after the event "dropped", which a reader gets that falls too far
    behind. If objcd ends it raises ConnectionFailedError.
    """

    def __init__(self, socket: str, world: str, timeout: float | None) -> None:
        self._timeout = timeout
        self._connection = dial(socket, False, None)
        try:
            self._connection.call("subscribe", [world])
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def __iter__(self) -> Subscription:
        return self

    def __next__(self) -> Event:
        notification = self._connection.next_notification(self._timeout)
        if not notification:
            raise StopIteration
        kind, params = notification
        if kind == "dropped":
            self.close()
        return read(Event, {**params[0], "kind": kind})
