"""A short, seeded run of each fuzz target. tests/fuzz/run is the long one."""

import sys

import pytest
import toolchain
from harness import BIN, ROOT

TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in (ROOT / "tests/fuzz").glob("fuzz_*.c"))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    path = f"PYTHONPATH={ROOT / 'tests/fixtures'}"
    toolchain.run("env", path, sys.executable, ROOT / "tests/fuzz/seeds.py", BIN / "objcd-scan", folder)
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_seeds_break_no_rule(sandbox, corpus, target):
    seeds = sorted((corpus / target).iterdir())
    result = sandbox.run(BIN.parent / f"tests/bin/fuzz-{target}", *seeds)
    assert int(result.out) > 100 * len(seeds) > 0
