"""What makes each handle a context manager."""

from __future__ import annotations

import abc
from typing import TypeVar

Self = TypeVar("Self", bound="Closing")


class Closing(abc.ABC):
    @abc.abstractmethod
    def close(self) -> None:
        """May be called more than once."""

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
