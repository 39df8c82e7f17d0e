"""What the system tests share. conftest.py turns it into fixtures; import from here what has none."""

from .compiler import CachingToolchain
from .programs import BIN, ROOT, Daemon, Result, Sandbox, is_sanitized, wait_until
from .rpc import RpcClient, RpcError

__all__ = [
    "BIN",
    "ROOT",
    "CachingToolchain",
    "Daemon",
    "Result",
    "RpcClient",
    "RpcError",
    "Sandbox",
    "is_sanitized",
    "wait_until",
]
