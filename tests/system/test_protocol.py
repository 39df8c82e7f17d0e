"""The socket as a stranger's client meets it: what was released stays, and docs/protocol.md is enough."""

import sys
from pathlib import Path

import pytest
from harness.packages import build_example

RELEASED = Path(__file__).with_name("released_rpc.txt")

# A client that nobody here wrote. It owns its process's signals and event loop, so it runs in one of its own.
PYNVIM = """
import sys
from pynvim.msgpack_rpc import socket_session

session = socket_session(sys.argv[1])
print(session.request("register", "default", {"paths": [sys.argv[2]]})["counts"]["images"])
print(session.request("resolve", "default", "-[Cart total]", {"all": True})["category"])
session.error_wrapper = lambda error: RuntimeError(*error)
try:
    session.request("images", "nowhere")
except RuntimeError as error:
    print(error.args[0])
session.request("subscribe", "default")
kind, name, params = session.next_message()
print(kind, name, params[0]["world"])
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def info(start_module_daemon):
    return start_module_daemon().call("api_info")


def promises(info):
    for method in info["methods"]:
        params = ", ".join(f"{param['name']}: {param['type']}" for param in method["params"])
        yield f"method {method['name']}({params})"
        yield from (f"option {method['name']} {option['name']}: {option['type']}" for option in method["options"])
    yield from (f"error {name} = {code}" for name, code in info["errors"].items())


def test_nothing_released_is_removed_or_changed(info):
    released = {line for line in RELEASED.read_text().splitlines() if not line.startswith("#")}
    assert released - set(promises(info)) == set(), "released clients rely on these"
    assert set(promises(info)) - released == set(), f"add these lines to {RELEASED.name}"


def test_pynvims_client_can_register_resolve_and_subscribe(daemon, shop):
    printed = daemon.run(sys.executable, "-c", PYNVIM, daemon.socket, shop).lines
    assert printed == ["3", "Debug", "3", "notification map default"]
