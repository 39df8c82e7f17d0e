"""`cmake --install` and the .deb, used from outside the checkout."""

import contextlib
import os
import re

import pytest
from harness import BIN, ROOT, Sandbox, is_sanitized
from harness.packages import build_example, first_block, program

pytestmark = pytest.mark.skipif(is_sanitized(), reason="a sanitized library links only into sanitized programs")

CONSUMER = """
cmake_minimum_required(VERSION 3.16)
project(example C)
find_package(objcd 1.0 REQUIRED)
add_executable(shared example.c)
target_link_libraries(shared objcd::objcd)
add_executable(static example.c)
target_link_libraries(static objcd::static)
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, then moved."""
    folder = tmp_path_factory.mktemp("prefix")
    with contextlib.closing(Sandbox()) as sandbox:
        sandbox.run(program("cmake"), "--install", BIN.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def example(tmp_path):
    (tmp_path / "example.c").write_text(first_block(ROOT / "docs" / "c-api.md", "c"))
    return tmp_path / "example.c"


def assert_example_works(sandbox, built, shop, prefix, static):
    """Only a static program needs PATH: the shared library finds the programs that were installed with it."""
    assert ("libobjcd.so.1" in sandbox.run(program("readelf"), "-d", built).out) != static
    env = {"PATH": prefix / "bin"} if static else {"PATH": "/nowhere", "LD_LIBRARY_PATH": libdir(prefix)}
    assert sandbox.run(built, shop, "-[Cart total]", env=env).out.startswith("Cart(Debug) in Shop at 0x")


def libdir(prefix):
    return next(prefix.rglob("libobjcd.so.1")).parent


def assert_programs_work(sandbox, prefix, shop):
    for words in ["register", shop], ["resolve", "-[Cart total]"]:
        printed = sandbox.run(prefix / "bin" / "objcctl", *words, env={"PATH": "/nowhere"}, cwd="/").out
    assert printed.startswith("-[Cart(Debug) total]  Shop")


def test_installed_programs_find_each_other(sandbox, prefix, shop):
    assert sorted(os.listdir(prefix / "bin")) == ["objcctl", "objcd", "objcd-scan"]
    assert_programs_work(sandbox, prefix, shop)


def test_every_link_in_the_installed_pages_leads_somewhere(prefix):
    links = [(page, link) for page in prefix.rglob("*.md") for link in re.findall(r"\]\(([^):]+)\)", page.read_text())]
    assert links
    for page, link in links:
        file, _, section = link.partition("#")
        target = page.parent / (file or page.name)
        assert target.exists(), link
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert section in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], link


@pytest.mark.parametrize("static", [False, True])
def test_example_builds_with_pkg_config(sandbox, prefix, shop, example, static):
    words = ["--static"] * static + ["--cflags", "--libs", "objcd"]
    flags = sandbox.run(
        program("pkg-config"), *words, env={"PKG_CONFIG_LIBDIR": libdir(prefix) / "pkgconfig"}
    ).out.split()
    if static:
        flags = ["-Wl,-Bstatic", *flags, "-Wl,-Bdynamic"]
    sandbox.run(
        program("cc"), "-std=c11", "-Wall", "-Wextra", "-Werror", example, *flags, "-o", example.with_suffix("")
    )
    assert_example_works(sandbox, example.with_suffix(""), shop, prefix, static)


def test_example_builds_with_cmake(sandbox, prefix, shop, example, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER)
    sandbox.run(program("cmake"), "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    sandbox.run(program("cmake"), "--build", tmp_path / "build")
    for name in "shared", "static":
        assert_example_works(sandbox, tmp_path / "build" / name, shop, prefix, name == "static")


def test_deb_has_everything_and_declares_what_it_needs(sandbox, shop, tmp_path):
    sandbox.run(program("cpack"), "--config", BIN.parent / "CPackConfig.cmake", "-B", tmp_path, umask=0o077)
    (deb,) = tmp_path.glob("objcd_*.deb")
    depends = set(re.findall(r"(?:^|, )([^ ,\n]+)", sandbox.run(program("dpkg-deb"), "--field", deb, "Depends").out))
    for library in (
        "libarchive",
        "libjansson",
        "libmsgpack",
        "libplist",
        "libseccomp",
        "libsqlite3",
        "libsystemd",
        "libuv",
    ):
        assert any(name.startswith(library) for name in depends), library
    listing = sandbox.run(program("dpkg-deb"), "--contents", deb).lines
    assert {tuple(line.split()[:2]) for line in listing} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx")
    }

    sandbox.run(program("dpkg-deb"), "--extract", deb, tmp_path / "root")
    usr = tmp_path / "root" / "usr"
    for name in (
        "include/objcd/objcd.h",
        "include/objcd/runtime.h",
        "share/bash-completion/completions/objcctl",
        "share/doc/objcd/docs/install.md",
        "share/man/man1/objcctl.1.gz",
        "share/man/man1/objcd.1.gz",
        "share/systemd/user/objcd.socket",
        "share/zsh/vendor-completions/_objcctl",
    ):
        assert (usr / name).is_file(), name
    assert 'ExecStart="/usr/bin/objcd"' in (usr / "lib/systemd/system/objcd.service").read_text()
    assert_programs_work(sandbox, usr, shop)
