"""Ask objcd which Objective-C method a message reaches.

    with objcd.connect() as client, client.open_temporary() as world:
        world.register("Shop.app")
        print(world.resolve("-[Cart total]").image)
"""

from . import results, runtime
from .client import Client, connect
from .errors import (
    ConnectionFailedError,
    DeniedError,
    Error,
    FatalError,
    InputError,
    InvalidError,
    LimitError,
    NotFoundError,
    RefusedError,
    StoreError,
    SystemFailedError,
    UnknownMethodError,
    VersionError,
)
from .events import Subscription
from .questions import Questions
from .snapshots import Imp, Reader, Snapshot
from .world import TemporaryWorld, World

__all__ = [
    "Client",
    "ConnectionFailedError",
    "DeniedError",
    "Error",
    "FatalError",
    "Imp",
    "InputError",
    "InvalidError",
    "LimitError",
    "NotFoundError",
    "Questions",
    "Reader",
    "RefusedError",
    "Snapshot",
    "StoreError",
    "Subscription",
    "SystemFailedError",
    "TemporaryWorld",
    "UnknownMethodError",
    "VersionError",
    "World",
    "connect",
    "results",
    "runtime",
]
