"""The fuzzer of requests starts from a use of every method that reads what a client sends."""

import sys

import msgpack
import toolchain
from harness import BIN, ROOT


def test_every_question_and_look_up_is_in_a_seed_of_the_wire_fuzzer(daemon, tmp_path):
    path = f"PYTHONPATH={ROOT / 'tests/fixtures'}"
    toolchain.run("env", path, sys.executable, ROOT / "tests/fuzz/seeds.py", BIN / "objcd-scan", tmp_path)
    unpacker = msgpack.Unpacker()
    for seed in (tmp_path / "wire").iterdir():
        unpacker.feed(seed.read_bytes())
    seeded = {request[2] for request in unpacker}
    methods = daemon.call("api_info")["methods"]
    assert {method["name"] for method in methods if method["kind"] != "service"} - seeded == {"share"}
