"""The socket as a stranger's client meets it: what was released stays, and docs/protocol.md is enough."""

import re
import sys
from pathlib import Path

import pytest
from harness import ROOT
from harness.packages import build_example, first_block

PAGE = ROOT / "docs" / "protocol.md"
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


def tables_headed(*headings):
    """The cells of each row, in the page's tables whose first columns have these headings."""
    for table in re.findall(r"(?:^\|.*\n)+", PAGE.read_text(), re.M):
        heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        yield from rows if tuple(heading[: len(headings)]) == headings else ()


def names_in(cell):
    return re.findall(r"`(\w+)`", cell)


def test_the_page_lists_every_method_with_its_parameters_and_options(info):
    written = {}
    for name, parameters, _ in tables_headed("Method", "Parameters"):
        params, _, options = parameters.partition(";")
        written[name.strip("`")] = names_in(params), sorted(names_in(options))
    assert written == {
        method["name"]: ([it["name"] for it in method["params"]], sorted(it["name"] for it in method["options"]))
        for method in info["methods"]
    }


def test_the_page_has_the_protocols_level_and_errors(info):
    assert f"This is protocol level {info['protocol']}." in PAGE.read_text()
    assert {name.strip("`"): int(code) for code, name, _ in tables_headed("Code", "Name")} == info["errors"]


def test_the_page_names_the_fields_of_the_services_results(daemon):
    described = {name.strip("`"): set(names_in(result)) for name, _, result in tables_headed("Method", "Parameters")}
    for method, *params in ["api_info"], ["status"], ["worlds"], ["open_temporary"], ["subscribe", "default"], ["stop"]:
        result = daemon.call(method, *params)
        assert set(result[0] if method == "worlds" else result) <= described[method], method
    daemon.process.wait()


def test_the_pages_client_works(daemon, shop):
    script = first_block(PAGE, "python")
    printed = daemon.run(sys.executable, "-c", script, shop.name, "-[Cart total]", cwd=shop.parent).out
    assert printed.startswith("found Cart Debug Shop 0x1")


def test_pynvims_client_can_register_resolve_and_subscribe(daemon, shop):
    printed = daemon.run(sys.executable, "-c", PYNVIM, daemon.socket, shop).lines
    assert printed == ["3", "Debug", "3", "notification map default"]
