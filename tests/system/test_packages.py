"""What the Python and Node packages must do alike: find or start objcd, check an app, and run their READMEs."""

import json
import os
import shutil
import sys

import pytest
from harness import BIN, RpcClient, is_sanitized
from harness.objc import category, cls
from harness.packages import (
    NOBODY,
    NODE_PACKAGE,
    PYTHON_PACKAGE,
    WITH_OBJCD,
    another_users_daemon,
    build_example,
    first_block,
    install_node_modules,
    needs_root,
    npm,
    program,
)

# Each prints the socket of the daemon that it reached, or its error's code and message.
PYTHON_PROBE = """
import objcd, os
os.seteuid(int(os.environ.get("AS_UID", os.geteuid())))
try:
    print(objcd.connect(os.environ.get("GIVEN"), start="NO_START" not in os.environ).status().socket)
except objcd.Error as error:
    print(error.code, error)
"""
NODE_PROBE = """
import { connect } from "objcd";
const { AS_UID, GIVEN, NO_START } = process.env;
if (AS_UID) process.seteuid(Number(AS_UID));
await connect({ socket: GIVEN, start: !NO_START })
    .then((client) => client.status())
    .then((status) => console.log(status.socket), (error) => console.log(error.code, error.message));
"""
# Each prints the report on a path, and how many worlds are left.
PYTHON_CHECK = """
import dataclasses, json, objcd, sys
client = objcd.connect()
print(json.dumps([dataclasses.asdict(client.check(sys.argv[1], **json.loads(sys.argv[2]))), client.status().worlds]))
"""
NODE_CHECK = """
import { connect } from "objcd";
const client = await connect(), report = await client.check(process.argv[1], JSON.parse(process.argv[2]));
console.log(JSON.stringify([report, (await client.status()).worlds]));
"""
# Each stops objcd behind its client's back, twice, and goes on with a write and a question.
PYTHON_RESTART = """
import objcd, subprocess
client = objcd.connect()
pids = {client.status().pid}
for name in "A", "B":
    subprocess.run(["objcctl", "stop"], check=True, capture_output=True)
    client.world().allocate_class(name)
    pids.add(client.status().pid)
print(len(pids), client.world().class_("A")[0].class_name)
"""
NODE_RESTART = """
import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { connect } from "objcd";
const client = await connect(), pids = new Set([(await client.status()).pid]);
for (const name of "AB") {
    execFileSync("objcctl", ["stop"]);
    if (name === "B") await setTimeout(20); // the client sees the end before the call, or else by the call
    const world = client.world();
    const [, , status] = await Promise.all([world.allocateClass(name), world.class(name), client.status()]);
    pids.add(status.pid);
}
console.log(pids.size, (await client.world().class("A"))[0].class);
"""
README_OUTPUT = "Cart(Debug) in Shop\nerror duplicate-class Logger\n"

packaging = pytest.mark.skipif(is_sanitized(), reason="slow, and the same in every build")


@pytest.fixture(params=["python", "node"])
def run_script(request, sandbox):
    """Takes a script in each language, and runs one of them."""

    def run(box, python, node, *arguments, **env):
        if request.param == "python":
            command, folder = [sys.executable, "-c", python], PYTHON_PACKAGE
        else:
            install_node_modules(sandbox)
            command, folder = [program("node"), "--input-type=module", "-e", node], NODE_PACKAGE
        return box.run(*command, *arguments, cwd=folder, env={"PATH": WITH_OBJCD, **env}).out.strip()

    return run


@pytest.fixture
def probe(run_script, sandbox):
    return lambda box=sandbox, **env: run_script(box, PYTHON_PROBE, NODE_PROBE, **env)


@pytest.fixture(scope="module")
def app_with_extensions(module_tools):
    """The app and Widget share a conflict. Only Widget has a duplicate, and only Share lacks a library."""
    tools, cart = module_tools, "@interface Cart : NSObject @end @implementation Cart @end"
    both = [f'@implementation NSString ({name}) - (char *)md5 {{ return "{name}"; }} @end' for name in "AB"]
    shared = tools.framework("Shop.app/Frameworks/Shared.framework", "\n".join(both))
    only = tools.framework("Shop.app/Frameworks/Only.framework", cart)
    gone, rpaths = tools.dylib("elsewhere/libGone.dylib", ""), ["@executable_path/../../Frameworks"]
    tools.app("Shop.app/PlugIns/Widget.appex", cart, links=[shared, only], rpaths=rpaths)
    tools.app("Shop.app/PlugIns/Share.appex", "", links=[gone], rpaths=rpaths)
    return tools.app("Shop.app", "", links=[shared]).parent


def filled(findings):
    """Python gives every finding the fields of every rule, and leaves those of other rules empty."""
    return [{name: value for name, value in finding.items() if value not in (None, [])} for finding in findings]


@pytest.mark.parametrize("no_deps", [False, True])
def test_check_covers_every_process_as_objcctl_does(run_script, daemon, app_with_extensions, no_deps):
    printed = run_script(daemon, PYTHON_CHECK, NODE_CHECK, app_with_extensions, json.dumps({"no_deps": no_deps}))
    report, worlds = json.loads(printed)
    wanted = daemon.ctl("--json", "check", *["--no-deps"] * no_deps, app_with_extensions, status=None).json
    assert (filled(report["findings"]), worlds) == (filled(wanted), 1)
    assert report["processes"] == ["Shop.app", "Share.appex", "Widget.appex"]
    assert [(finding["rule"], finding["processes"]) for finding in report["findings"]] == [
        ("duplicate-class", ["Widget.appex"]),
        ("missing-library", ["Share.appex"]),
        ("category-conflict", ["Shop.app", "Widget.appex"]),
    ] * (not no_deps)


def test_check_loads_a_plug_in_after_its_host_as_objcctl_does(run_script, daemon, tools):
    tools.framework("Shop.app/Frameworks/Spare.framework", "")
    app = tools.app("Shop.app", cls("Logger") + category("NSString", "App", "-md5"))
    source = cls("Logger") + category("NSString", "Tests", "-md5")
    tools.bundle("Shop.app/PlugIns/Tests.xctest/Tests", source, loader=app)
    report, _ = json.loads(run_script(daemon, PYTHON_CHECK, NODE_CHECK, app.parent, "{}"))
    assert [(row["subject"], row["winner"], row["processes"]) for row in report["findings"]] == [
        ("Logger", "the one in Shop", ["Tests.xctest"]),
        ("-[NSString md5]", "NSString(Tests) in Tests", ["Tests.xctest"]),
        ("Spare", None, ["Shop.app"]),
    ]
    assert filled(report["findings"]) == filled(daemon.ctl("--json", "check", app.parent, status=1).json)


def test_check_gives_the_warnings_of_objcctl(run_script, daemon, tools):
    app = tools.app("Shop.app", "").parent
    tools.path("Shop.app/Frameworks/Cut.framework/Cut").write_bytes((app / "Shop").read_bytes()[:100])
    report, _ = json.loads(run_script(daemon, PYTHON_CHECK, NODE_CHECK, app, "{}"))
    printed = daemon.ctl("check", app).err
    assert report["warnings"] and all(warning in printed for warning in report["warnings"])


def test_connects_again_after_objcd_has_ended(run_script, sandbox):
    assert run_script(sandbox, PYTHON_RESTART, NODE_RESTART) == "3 A@<dynamic>"


def test_starts_objcd_on_the_named_socket(probe, sandbox):
    assert probe() == str(sandbox.socket)


def test_starts_objcd_on_the_default_socket(probe, sandbox):
    socket = sandbox.folder / "objcd" / "socket"
    printed = probe(OBJCD_SOCKET=None)
    with RpcClient(socket) as client:
        client.call("stop")
    assert printed == str(socket)


@pytest.mark.parametrize("env", [{}, {"PATH": "/nowhere"}, {"NO_START": 1}])
def test_follows_the_state_folders_lock(probe, daemon, env):
    assert probe(daemon, OBJCD_SOCKET=None, **env) == str(daemon.socket)


def test_starts_nothing_for_a_given_socket_or_when_told_not_to(probe, sandbox):
    for env in {"GIVEN": sandbox.socket}, {"NO_START": 1}:
        assert probe(**env) == f"11 objcd is not running on {sandbox.socket}"
    assert not sandbox.state.exists()


def test_says_that_objcd_is_not_installed_and_trusts_no_relative_path(probe):
    assert "is not installed on PATH" in probe(PATH=os.path.relpath(BIN, NODE_PACKAGE))


def test_says_why_objcd_did_not_start(probe, sandbox):
    sandbox.state.write_text("a file")
    printed = probe()
    assert printed.startswith("11 cannot start objcd: ") and str(sandbox.state) in printed


def test_refuses_a_socket_path_that_would_be_cut_short(probe, sandbox):
    printed = probe(GIVEN=sandbox.folder / ("x" * 108))
    assert printed.startswith("1 ") and "107 bytes" in printed


@needs_root
def test_trusts_another_users_daemon_only_by_name(probe, sandbox):
    with another_users_daemon() as daemon:
        (sandbox.folder / "objcd").symlink_to(daemon.folder)
        assert probe(OBJCD_SOCKET=None).startswith(f"7 {sandbox.folder}/objcd/socket belongs to uid {NOBODY}")
        assert probe(OBJCD_SOCKET=daemon.socket) == str(daemon.socket)


@needs_root
def test_a_user_with_no_home_is_told_that_objcd_is_not_running(probe, sandbox):
    sandbox.folder.chmod(0o755)
    printed = probe(AS_UID=2**30 + os.getpid(), HOME=None, OBJCD_STATE_DIR=None, NO_START=1)
    assert printed == f"11 objcd is not running on {sandbox.socket}"


@needs_root
def test_refuses_a_folder_under_tmp_that_someone_else_made(probe):
    uid = 2**30 + os.getpid()  # nobody's, so the folder is this test's alone
    os.mkdir(folder := f"/tmp/objcd-{uid}", 0o700)
    try:
        assert probe(AS_UID=uid, OBJCD_SOCKET=None).startswith(f"7 {folder} must be a folder of uid {uid}")
    finally:
        os.rmdir(folder)


@packaging
def test_the_wheel_runs_the_readmes_example(sandbox, tmp_path):
    source = shutil.copytree(PYTHON_PACKAGE, tmp_path / "source")
    sandbox.run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "--outdir", tmp_path, source)
    sandbox.run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "venv")
    python, (wheel,) = tmp_path / "venv" / "bin" / "python", tmp_path.glob("*.whl")
    sandbox.run(python, "-m", "pip", "install", "--no-index", wheel)
    assert list(tmp_path.glob("venv/lib/*/site-packages/objcd/py.typed"))
    assert wheel.name.split("-")[1] == sandbox.run("objcd", "--version").out.split()[1]
    build_example(tmp_path)
    example = first_block(PYTHON_PACKAGE / "README.md", "python")
    assert sandbox.run(python, "-c", example, cwd=tmp_path, env={"PATH": WITH_OBJCD}).out.startswith(README_OUTPUT)


@packaging
def test_the_npm_tarball_runs_the_readmes_example(sandbox, tmp_path):
    install_node_modules(sandbox)
    packed = npm(
        sandbox, "pack", NODE_PACKAGE, NODE_PACKAGE / "node_modules/@msgpack/msgpack", "--ignore-scripts", cwd=tmp_path
    ).lines
    assert packed[0] == f"objcd-{sandbox.run('objcd', '--version').out.split()[1]}.tgz"
    npm(sandbox, "install", "--offline", "--no-audit", "--prefix", tmp_path, *packed, cwd=tmp_path)
    build_example(tmp_path)
    (tmp_path / "example.mjs").write_text(first_block(NODE_PACKAGE / "README.md", "js"))
    printed = sandbox.run(program("node"), "example.mjs", cwd=tmp_path, env={"PATH": WITH_OBJCD}).out
    assert printed.startswith(README_OUTPUT)
