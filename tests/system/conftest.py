"""Fixtures for tests of the built programs, which are in $OBJCD_BIN (default: build/bin).

    def test_method_is_found(tools, daemon, objcctl):
        kit = tools.dylib("Kit", "@interface Cart : NSObject @end @implementation Cart - (void)pay {} @end")
        objcctl("register", kit)                          # fails the test unless it exits 0
        assert "Kit" in objcctl("resolve", "-[Cart pay]").out    # also .err, .lines, .rows and .json
        objcctl("resolve", "-[Till pay]", status=1)
        daemon.restart(kill=True)
        assert daemon.call("resolve", "default", "-[Cart pay]", all=True)["status"] == "found"

A test fails if a program prints a sanitizer report, or if its daemon does not exit cleanly at the end.
"""

import contextlib

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402


@pytest.fixture
def tools(tmp_path):
    """The toolchain of tests/fixtures, writing into this test's folder."""
    return harness.CachingToolchain(tmp_path)


@pytest.fixture(scope="module")
def module_tools(tmp_path_factory):
    """The same, for files that a module's tests share and never change."""
    return harness.CachingToolchain(tmp_path_factory.mktemp("module"))


@pytest.fixture
def sandbox():
    """No daemon: for objcd-scan, --help and automatic start. sandbox.run("objcd-scan", ...)."""
    with contextlib.closing(harness.Sandbox()) as made:
        yield made


def _starter():
    with contextlib.ExitStack() as stack:

        def start(*arguments, **options):
            return stack.enter_context(contextlib.closing(harness.Daemon(*arguments, **options))).start()

        yield start


@pytest.fixture
def start_daemon():
    """start_daemon(*arguments, env={...}) returns a running harness.Daemon with its own socket and state."""
    yield from _starter()


@pytest.fixture(scope="module")
def start_module_daemon():
    """The same, for a daemon that a module's tests share."""
    yield from _starter()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def objcctl(daemon):
    """objcctl(*arguments, status=0, stdin=..., env={...}, cwd=...) runs against `daemon`; returns a harness.Result."""
    return daemon.ctl


@pytest.fixture
def world(daemon):
    """The default harness.World. Whatever state a test leaves it in must also come back from the store."""
    made = harness.World(daemon)
    yield made
    before = made.answers()
    daemon.restart()
    assert made.answers() == before, "a replay differs from the live world"
