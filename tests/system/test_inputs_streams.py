"""Archives that are sound but odd, inputs that come through descriptors, and the kinds of the scanner's errors."""

import gzip
import io
import os
import socket
import subprocess
import zipfile

import pytest
from harness import BIN, RpcError
from launching import CART
from packs import refusal, scan

APP = "Payload/Shop.app"
KIT = f"{APP}/Frameworks/Kit.framework/Kit"
BOTH = {"Shop": "given", "Kit": "dependency"}


@pytest.fixture(scope="module")
def code(module_tools):
    kit = module_tools.framework("Kit.framework", CART)
    return {f"{APP}/Shop": module_tools.app("Shop.app", links=[kit]).read_bytes(), KIT: kit.read_bytes()}


def zipped(files, comment=b""):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = comment
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def with_field(archive, name, local_offset, value):
    """Sets a 16-bit field of an entry in both of its headers. The central one has it two bytes further on."""
    data = bytearray(archive)
    local, central = data.index(name.encode()) - 30, data.rindex(name.encode()) - 46
    for offset in local + local_offset, central + local_offset + 2:
        data[offset : offset + 2] = value.to_bytes(2, "little")
    return bytes(data)


def with_unknown_compression(archive, name):
    return with_field(archive, name, 8, 97)


def with_bad_name(archive):
    return archive.replace("é".encode(), b"\xff\xfe")


ODD_ARCHIVES = {
    "an asset's name": lambda code: with_bad_name(zipped({f"{APP}/café.png": "picture", **code})),
    "an asset's compression": lambda code: with_unknown_compression(
        zipped({f"{APP}/a.png": "picture", **code}), f"{APP}/a.png"
    ),
    "an asset's password": lambda code: with_field(
        zipped({f"{APP}/a.db": bytes(range(99)), **code}), f"{APP}/a.db", 6, 1
    ),
    "an asset's damage": lambda code: with_field(zipped({f"{APP}/a.png": "picture", **code}), f"{APP}/a.png", 8, 12),
    "an asset's depth": lambda code: zipped({f"{APP}/{'a/' * 200}run.sh": "#!/bin/sh", **code}),
    "the longest comment": lambda code: zipped(code, b"PK\5\6" * 0x3FFF),
    "gzip around it": lambda code: gzip.compress(zipped(code)),
}


@pytest.mark.parametrize("oddity", ODD_ARCHIVES)
def test_a_sound_archive_opens(sandbox, tmp_path, code, oddity):
    (tmp_path / "Shop.ipa").write_bytes(ODD_ARCHIVES[oddity](code))
    pack = scan(sandbox, tmp_path / "Shop.ipa")
    assert (pack.roles(), pack.warnings) == (BOTH, [])


def test_code_that_cannot_be_read_is_refused_with_its_cause(sandbox, code):
    def cause(archive):
        return refusal(sandbox, "--stdin", "Shop.ipa", stdin=archive)

    assert cause(with_unknown_compression(zipped(code), KIT)).startswith(f"Shop.ipa/{KIT} is compressed in a way")
    assert "name that is not valid UTF-8" in cause(with_bad_name(zipped({**code, "café": code[KIT]})))


def test_a_compressed_library_is_read(sandbox, code):
    assert scan(sandbox, "--stdin", "Kit.gz", stdin=gzip.compress(code[KIT])).roles() == {"Kit": "given"}


@pytest.mark.parametrize(
    "script",
    [
        "$ctl resolve -f /dev/stdin '-[Cart total]' < Shop.ipa",
        "cat Shop.ipa | $ctl resolve -f /dev/stdin '-[Cart total]'",
        "$ctl resolve -f <(cat Shop.ipa) '-[Cart total]'",
        "cat Shop.ipa | $ctl check /dev/stdin",
        "$ctl diff <(cat Shop.ipa) <(cat Shop.ipa)",
    ],
)
def test_an_input_can_come_through_a_descriptor(sandbox, tmp_path, code, script):
    (tmp_path / "Shop.ipa").write_bytes(zipped(code))
    result = sandbox.run("/bin/bash", "-c", script, cwd=tmp_path, env={"ctl": BIN / "objcctl"})
    assert ("Kit" in result.out) == ("resolve" in script)


def test_stdin_can_be_a_non_blocking_socket_as_under_node(sandbox, code):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        os.set_blocking(theirs.fileno(), False)
        command = [BIN / "objcctl", "resolve", "-f", "/dev/stdin", "-[Cart total]"]
        with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, env=sandbox.environment()) as process:
            ours.sendall(zipped(code))
            ours.shutdown(socket.SHUT_WR)
            assert b"Kit" in process.stdout.read()


@pytest.mark.parametrize(
    "kind, name, make",
    [
        (8, "deep.zip", lambda code: zipped({"a/" * 200 + "Kit": code[KIT]})),
        (1, "folder/", lambda code: code[KIT]),
        (4, "notes.txt", lambda code: b"hello"),
    ],
    ids=["limit", "invalid", "input"],
)
def test_the_scanners_errors_keep_their_kinds_on_request(daemon, code, kind, name, make):
    for options, expected in ({}, 4), ({"exact_errors": True}, kind):
        with pytest.raises(RpcError) as failure:
            daemon.call("register", "default", {"data": make(code), "name": name}, **options)
        assert failure.value.code == expected
