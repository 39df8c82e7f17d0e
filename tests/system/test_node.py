"""The Node package against a real daemon. test_packages.py has how it finds one, and how it is installed."""

import pytest
from harness.packages import (
    NODE_PACKAGE,
    WITH_OBJCD,
    another_users_daemon,
    build_example,
    install_node_modules,
    needs_root,
    npm,
    program,
)


@pytest.fixture(autouse=True)
def dependencies(sandbox):
    install_node_modules(sandbox)


def run_script(daemon, script, *arguments):
    source = f'import {{ connect }} from "objcd"; const client = await connect(); {script}'
    words = "--input-type=module", "-e", source, *arguments
    return daemon.run(program("node"), *words, cwd=NODE_PACKAGE, env={"PATH": WITH_OBJCD}).out


def test_the_packages_own_tests_pass(daemon, objcctl, tmp_path):
    objcctl("pack", build_example(tmp_path), "-o", tmp_path / "pack")
    result = npm(daemon, "test", cwd=NODE_PACKAGE, env={"INPUTS": tmp_path}, status=None)
    assert result.status == 0, result.out + result.err
    daemon.process.wait()  # the last of them stops it


def test_a_refused_connection_gives_objcds_reason(start_daemon):
    daemon = start_daemon("--limit", "user_connections=1")
    printed = run_script(daemon, "await client.status().catch((error) => console.log(error.code, error.message));")
    assert printed.startswith("8 ") and "user_connections" in printed


def test_a_subscriber_that_does_not_read_is_dropped_rather_than_buffered(start_daemon):
    script = """
        const world = client.world(), events = await world.subscribe(), long = "x".repeat(10000);
        await Promise.all(Array.from({ length: 200 }, (_, i) => world.addMethod(`-[NSObject ${long}${i}]`, 1)));
        for await (const event of events) console.log(event.kind);"""
    kinds = run_script(start_daemon(), script).split()
    assert kinds[-1] == "dropped" and set(kinds[:-1]) == {"change"}


@needs_root
def test_scans_for_another_users_daemon(tools):
    source = "@interface A : NSObject @end @implementation A @end"
    fat = tools.fat("Fat", tools.dylib("arm", source), tools.dylib("intel", source, arch="x86_64"))
    script = """
        const world = client.world(), path = process.argv[1];
        await world.register(path, { arch: "x86_64", no_deps: true });
        await world.register({ data: (await import("node:fs")).readFileSync(path), name: "Copy" });
        for (const { image, arch } of await world.images()) console.log(image, arch);
        await world.register("missing").catch((error) => console.log(error.code, error.message.includes("missing")));
        const nameless = { data: new Uint8Array(1), name: "folder/" };
        await world.register(nameless, { exact_errors: true }).catch((error) => console.log(error.code));
        console.log((await client.check(path)).images);"""
    with another_users_daemon() as daemon:
        assert run_script(daemon, script, fat) == "Fat x86_64\nCopy x86_64\n4 true\n1\n1\n"
