"""What the system tests share. conftest.py turns it into fixtures; import from here what has none."""

from .compiler import CachingToolchain
from .programs import BIN, ROOT, Daemon, Result, Sandbox, is_sanitized, wait_until
from .rpc import RpcClient, RpcError
from .world import World

__all__ = [
    "BIN",
    "ROOT",
    "CachingToolchain",
    "Daemon",
    "Result",
    "RpcClient",
    "RpcError",
    "Sandbox",
    "World",
    "is_sanitized",
    "wait_until",
]
