"""libobjcd. The checks are the C programs of tests/api; this gives them fixtures, a daemon and bad company."""

import contextlib
import fcntl
import os
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading

import msgpack
import pytest
from harness import BIN, ROOT, RpcClient, is_sanitized

PROGRAMS, LIBRARIES = BIN.parent / "tests" / "bin", BIN.parent / "lib"
INCLUDE = ROOT / "libclient" / "include"
ROOT_CLASS = "__attribute__((objc_root_class)) @interface Root { Class isa; } @end\n"
GARAGE = """
__attribute__((objc_runtime_name("_TtP3Kit6Moving_"))) @protocol Moving @end
@protocol Driving <Moving> @end
@protocol Washable @end
@interface Car : NSObject <Driving> { double speed; }
@property (readonly) int wheels;
@property (class, readonly) int fleet;
@end
@implementation Car + (int)fleet { return 1; } - (void)drive {} @end
@interface Car (Care) <Washable> @property (readonly) int polish; @end
@implementation Car (Care) - (void)drive {} - (int)polish { return 2; } @end
"""


def define(name, superclass, *selectors):
    methods = "".join(f"- (void){selector} {{}}" for selector in selectors)
    return f"@interface {name} : {superclass} @end @implementation {name} {methods} @end\n"


def build_cycle(tools):
    """Egg and Hen, each the other's superclass."""
    for name, other in ("Egg", "Hen"), ("Hen", "Egg"):
        source = f"@interface {other} : NSObject @end {define(name, other)}"
        tools.dylib(name, source, ldflags=["-undefined", "dynamic_lookup"])


@pytest.fixture(scope="module")
def fixtures(module_tools):
    tools = module_tools
    subprocess.run([sys.executable, ROOT / "tests" / "example" / "build.py", tools.folder], check=True)
    with open(tools.path("Shop.pack"), "wb") as pack:
        subprocess.run([BIN / "objcd-scan", tools.path("Shop.app")], stdout=pack, check=True)
    roots = ROOT_CLASS + "@implementation Root - (void)root {} @end" + define("Leaf", "Root", "leaf")
    tools.dylib("Roots", roots + define("_TtC3Kit6Swifty", "Root", "swifty"))
    slices = [tools.dylib(arch, define("Fat", "NSObject", arch), arch=arch) for arch in ("arm64", "x86_64")]
    tools.fat("Fat", *slices)
    tools.dylib("Intel", define("Intel", "NSObject"), arch="x86_64")
    wide = [
        define(f"Wide{n}", f"Wide{n - 1}" if n % 10 else "NSObject", *(f"s{n}_{i}" for i in range(10)))
        for n in range(50)
    ]
    tools.dylib("Wide", "".join(wide))
    tools.dylib("Garage", GARAGE)
    build_cycle(tools)
    return tools.folder


@pytest.mark.parametrize("suite", ["client", "changes", "lookups", "introspection", "queries", "events"])
def test_suite(suite, fixtures, daemon):
    assert daemon.run(PROGRAMS / "api_test", suite, cwd=fixtures).err == ""


def test_starting_and_outliving_the_daemon(fixtures, sandbox):
    assert sandbox.run(PROGRAMS / "api_test", "startup", cwd=fixtures).err == ""


def test_readers_that_make_no_system_call_never_see_half_a_batch(fixtures, module_tools, daemon):
    batches = 25
    for side in "LR":
        classes = "".join(define(f"{side}NNN_{i}", "Root", "own") for i in range(50))
        category = f"@implementation Root ({side}NNN) - (void)side_{side} {{}} @end"
        template = module_tools.dylib(f"{side}NNN", ROOT_CLASS + classes + category, links=[fixtures / "Roots"])
        for batch in range(1, batches + 1):
            (fixtures / f"{side}{batch:03}").write_bytes(template.read_bytes().replace(b"NNN", b"%03d" % batch))
    daemon.run(PROGRAMS / "strict_readers", batches, cwd=fixtures)
    assert daemon.call("resolve", "default", "-[Leaf side_R]")["image"] == f"R{batches:03}"


class Stranger(socketserver.BaseRequestHandler):
    """Relays to a real daemon, but for the worlds that tests/api/strangers.c names."""

    def pass_memory(self, reply, seals):
        with open(os.memfd_create("stranger", os.MFD_ALLOW_SEALING), "wb", buffering=0) as memory:
            memory.write(struct.pack("<8sI", b"\0objdSg\n", 9999).ljust(4096, b"\0"))
            fcntl.fcntl(memory, fcntl.F_ADD_SEALS, seals)
            socket.send_fds(self.request, [reply], [memory.fileno()] * 2)

    def answer(self, request, daemon):
        _, number, method, params = request
        world, done = str(params[0]) if params else "", msgpack.packb([1, number, None, {}])
        early, dropped = (msgpack.packb([2, name, [{}]]) for name in ("early", "dropped"))
        replies = {"no-descriptors": done, "http": b"HTTP/1.1 400\r\n", "huge": b"\xdd\xff\xff\xff\xff"}
        replies["behind"] = early + done + dropped
        if world in replies:
            self.request.sendall(replies[world])
        elif method == "open_segment":
            future_write = 0x10
            seals = fcntl.F_SEAL_SEAL | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | future_write
            self.pass_memory(done, 0 if world == "unsealed" else seals)
        else:
            daemon.socket.sendall(msgpack.packb(request))
            reply = daemon.receive()
            self.server.relayed.append(world)
            if world.startswith("hangs-up") and self.server.relayed.count(world) == 1:
                raise ConnectionAbortedError
            self.request.sendall(msgpack.packb(reply))

    def handle(self):
        unpacker = msgpack.Unpacker()
        with RpcClient(self.server.daemon_socket) as daemon, contextlib.suppress(ConnectionError):
            while data := self.request.recv(1 << 16):
                unpacker.feed(data)
                for request in unpacker:
                    self.answer(request, daemon)


def test_a_daemon_of_another_release_or_one_that_fails(fixtures, daemon):
    with socketserver.ThreadingUnixStreamServer(str(daemon.folder / "stranger"), Stranger) as server:
        server.daemon_socket, server.relayed = daemon.socket, []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            daemon.run(PROGRAMS / "api_test", "strangers", cwd=fixtures, env={"OBJCD_SOCKET": server.server_address})
        finally:
            server.shutdown()
    assert [server.relayed.count(f"hangs-up-on-{what}") for what in ("write", "read")] == [1, 2]


def run_example(sandbox, fixtures, program=PROGRAMS / "api_example", status=0, **env):
    return sandbox.run(program, fixtures / "Shop.app", "-[Cart total]", status=status, env={"PATH": BIN, **env})


def test_the_manuals_example_starts_objcd_from_the_path(fixtures, sandbox):
    printed = run_example(sandbox, fixtures).out
    assert re.fullmatch(r"Cart\(Debug\) in Shop at 0x1000[0-9a-f]{5}\n", printed)


def test_the_class_dump_example_lists_a_library(fixtures, daemon):
    lines = daemon.run(PROGRAMS / "class_dump", fixtures / "Garage", env={"PATH": BIN}).lines
    assert [re.sub(r"0x\w+, \d+ bytes", "@", line) for line in lines] == [
        "Garage",
        "  class Car : NSObject <Washable, Driving>, 24 bytes",
        "    ivar speed  d  +8",
        "    ivar _wheels  i  +16",
        "    property polish  Ti,R",
        "    property wheels  Ti,R,V_wheels",
        "    + fleet  i16@0:8  @",
        "    - drive  v16@0:8  @",
        "    - wheels  i16@0:8  @",
        "  category Car (Care)",
        "    - drive  v16@0:8  @",
        "    - polish  i16@0:8  @",
    ]


def test_a_program_that_is_not_installed_is_named(fixtures, sandbox, daemon):
    assert "objcd is not installed" in run_example(sandbox, fixtures, status=2, PATH="/nowhere").err
    assert "objcd-scan is not installed" in run_example(daemon, fixtures, status=2, PATH=os.path.relpath(BIN)).err


@pytest.mark.parametrize(
    "script, cause",
    [("kill -KILL $$", "died while reading it: Killed"), ("exit 7", "exit status 7"), ("", "without a result")],
)
def test_a_scanners_death_is_the_files_error(script, cause, fixtures, daemon, tmp_path):
    program = shutil.copy(PROGRAMS / "api_example", tmp_path)
    (tmp_path / "objcd-scan").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "objcd-scan").chmod(0o755)
    message = run_example(daemon, fixtures, program, status=2).err
    assert "Shop.app" in message and cause in message


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second uid")
def test_another_users_listener_on_the_default_socket_is_not_trusted(fixtures, sandbox):
    (sandbox.folder / "objcd").mkdir()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(sandbox.folder / "objcd" / "socket"))
        listen = f"import socket; socket.socket(fileno={listener.fileno()}).listen()"
        become = "import os, socket; os.setuid(65534); "
        subprocess.run([sys.executable, "-c", become + listen], pass_fds=[listener.fileno()], check=True)
        assert "belongs to uid 65534" in run_example(sandbox, fixtures, status=2, OBJCD_SOCKET=None).err


@pytest.mark.parametrize("language, standard", [("c", "c11"), ("c++", "c++11")])
def test_the_header_compiles_alone_and_keeps_its_layouts(language, standard):
    flags = ["-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    subprocess.run(["clang-19", *flags, "-I", INCLUDE, ROOT / "tests" / "api" / "released.h"], check=True)
    subprocess.run(["clang-19", *flags, "-I", INCLUDE, INCLUDE / "objcd" / "runtime.h"], check=True)


def read_symbols(*arguments):
    listing = subprocess.check_output(["nm", "--defined-only", "--format=just-symbols", *arguments], text=True)
    return sorted(listing.split())


def test_the_libraries_export_the_headers_functions_and_nothing_else():
    released = re.findall(r"^RELEASED\((\w+),", (ROOT / "tests" / "api" / "released.h").read_text(), re.M)
    headers = "".join(path.read_text() for path in (INCLUDE / "objcd").iterdir())
    declared = sorted(re.findall(r"^OBJCD_API [^(]*?(\w+)\(", headers, re.M))
    assert set(released) <= set(declared)
    versioned = ["OBJCD_1", "OBJCD_1.1", *(f"{name}@@OBJCD_{1 if name in released else 1.1}" for name in declared)]
    assert read_symbols("--dynamic", LIBRARIES / "libobjcd.so.1") == sorted(versioned)
    assert read_symbols("--extern-only", LIBRARIES / "libobjcd.a") == declared


@pytest.mark.skipif(is_sanitized(), reason="sanitizers bring libraries of their own")
def test_the_library_needs_only_libc_and_msgpack_and_leaves_the_process_alone():
    headers = subprocess.check_output(["readelf", "-dlW", "--dyn-syms", LIBRARIES / "libobjcd.so.1"], text=True)
    assert sorted(re.findall(r"NEEDED.*\[(libc|libmsgpack|[^.]*)", headers)) == ["libc", "libmsgpack"]
    assert " TLS " not in headers
    imported = set(re.findall(r" UND (\w+)", headers))
    assert "malloc" in imported
    assert not imported & {"exit", "_exit", "signal", "sigaction", "stdout", "stderr", "printf", "puts", "perror"}
