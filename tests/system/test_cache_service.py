"""A real system in objcd: one copy of it, which outlasts the user's file, and who may name a path."""

import ctypes
import os
import re
import shutil
from pathlib import Path

import pytest
import small_os
from harness import BIN, RpcError, is_sanitized
from service import DENIED, open_segment, refusal, used
from shared_cache import Layout, write_cache
from test_service_users import FIRST, connect_as, needs_root

SHOP = "@interface Cart : UIView @end @implementation Cart @end"
QUERIES = "-[Cart layout]", "-[NSString width]", "-[NSString place]"
ANSWERS = [("found", "UIKitCore"), ("found", "UIKitCore"), ("not_found", None)]


@pytest.fixture(scope="module")
def shop(module_tools):
    return module_tools.executable("Shop", SHOP)


@pytest.fixture
def cache(tmp_path):
    return write_cache(tmp_path / "os/dyld_shared_cache_arm64e", small_os.libraries(), Layout(split=True)).path


@pytest.fixture
def saved(objcctl, tmp_path, cache):
    objcctl("system", cache, "-o", tmp_path / "saved")
    return tmp_path / "saved"


def answers(daemon, world):
    """objcctl reads shared memory, and objcd answers over the socket; they must agree."""
    rows = daemon.ctl("-w", world, "resolve", "--json", *QUERIES, status=None).json
    mapped = [(row["status"], row["image"]) for row in rows]
    assert [(row["status"], row["image"]) for row in daemon.call("resolve_many", world, QUERIES)] == mapped
    return mapped


def systems_in_memory(daemon):
    """The inode of each system that objcd maps."""
    maps = Path(f"/proc/{daemon.pid}/maps").read_text()
    return set(re.findall(r"(\d+) +/memfd:objcd-system", maps))


def passed_inodes(daemon):
    """Those of the default world's segment, of the lifeline, and of any system."""
    inodes = []
    for descriptor in open_segment(daemon.connect(), "default"):
        inodes.append(str(os.fstat(descriptor).st_ino))
        os.close(descriptor)
    return inodes


def stored_bytes(daemon):
    return used(daemon, "stored_bytes")


def test_world_answers_after_a_restart_though_the_cache_has_gone(daemon, objcctl, shop, cache):
    objcctl("register", shop, "--base", cache)
    shutil.rmtree(cache.parent)
    assert answers(daemon, "default") == ANSWERS
    daemon.restart(kill=True)
    assert answers(daemon, "default") == ANSWERS


def test_later_batches_keep_the_system_and_load_more_of_it(daemon, objcctl, tools, shop, saved):
    objcctl("register", shop, "--base", saved)
    maps = tools.dylib("sdk/libMaps.dylib", "", install_name=small_os.MAPS)
    objcctl("register", tools.dylib("Atlas", "", links=[maps]))
    with_maps = [("found", "UIKitCore"), ("found", "libMaps.1.dylib"), ("found", "libMaps.1.dylib")]
    assert answers(daemon, "default") == with_maps

    # Once the first batch has gone, the second must still name the system.
    objcctl("unregister", "Shop")
    daemon.restart()
    assert answers(daemon, "default")[1:] == with_maps[1:]


def test_world_keeps_its_first_base(objcctl, tmp_path, shop, saved):
    objcctl("register", shop, "--base", saved)
    assert "unchanged" in objcctl("register", shop, "--base", saved).out
    other = write_cache(tmp_path / "other/dyld_shared_cache_arm64e", small_os.libraries()[:-1]).path
    assert "another system" in objcctl("register", shop, "--base", other, status=2).err
    assert "fixed its base" in objcctl("register", shop, "--base", "builtin", status=2).err


def test_worlds_share_one_copy_which_goes_with_the_last(daemon, objcctl, shop, cache, saved):
    objcctl("-w", "a", "register", shop, "--base", cache)
    once = stored_bytes(daemon)
    objcctl("-w", "b", "register", shop, "--base", saved)
    assert stored_bytes(daemon) - once < saved.stat().st_size < once
    daemon.restart()
    assert answers(daemon, "a") == answers(daemon, "b") == ANSWERS
    assert len(systems_in_memory(daemon)) == 1

    objcctl("-w", "a", "drop")
    assert answers(daemon, "b") == ANSWERS
    objcctl("-w", "b", "unregister", "Shop")
    assert (systems_in_memory(daemon), stored_bytes(daemon)) == (set(), 0)
    objcctl("-w", "b", "register", shop, "--base", "builtin")


def test_readers_are_passed_objcds_own_pages(daemon, objcctl, shop, saved):
    objcctl("register", shop, "--base", saved)
    assert set(passed_inodes(daemon)[2:]) == systems_in_memory(daemon) != set()


def test_empty_world_gets_a_new_segment_with_its_system(daemon, objcctl, shop, saved):
    """A reader that had mapped the old one would otherwise see a world whose system it was never passed."""
    before, _ = passed_inodes(daemon)
    objcctl("register", shop, "--base", saved)
    after, _, _ = passed_inodes(daemon)
    assert before != after


def test_refused_registration_keeps_no_system(daemon, objcctl, tools, saved):
    objcctl("register", tools.executable("Mac", platform="macos"), "--base", saved, status=2)
    assert (systems_in_memory(daemon), stored_bytes(daemon)) == (set(), 0)


def test_objcd_reads_a_base_for_its_own_user(daemon, shop, cache):
    daemon.call("register", "shop", {"paths": [shop]}, base=str(cache))
    assert answers(daemon, "shop") == ANSWERS
    with pytest.raises(RpcError, match="absolute"):
        daemon.call("register", "shop", {"paths": [shop]}, base=cache.name)


def test_objcd_passes_on_what_a_root_lacks(daemon, tools, shop):
    root = small_os.write_root(tools)
    (root / small_os.FOUNDATION[1:]).unlink()
    warnings = daemon.call("register", "shop", {"paths": [shop]}, base=str(root))["warnings"]
    assert [warning for warning in warnings if "_OBJC_CLASS_$_NSString" in warning] == warnings != []


class Imp(ctypes.Structure):
    _fields_ = [("address", ctypes.c_uint64), ("status", ctypes.c_uint32), ("flags", ctypes.c_uint32)]


@pytest.mark.skipif(is_sanitized(), reason="Python cannot load a sanitized library")
def test_libobjcd_reads_a_base_itself_and_maps_the_system(daemon, objcctl, tmp_path, shop, monkeypatch):
    cache = write_cache(tmp_path / "dyld_shared_cache_arm64e", small_os.libraries())
    objcctl("system", cache.path, "-o", tmp_path / "saved")
    objcctl("pack", shop, "-o", tmp_path / "pack")
    pack = (tmp_path / "pack").read_bytes()
    monkeypatch.chdir(tmp_path)  # objcd would refuse a relative path
    options = (ctypes.c_char_p * 3)(b"base", b"saved", None)

    library = ctypes.CDLL(BIN.parent / "lib/libobjcd.so.1")
    library.objcd_lookup_name.restype = Imp
    client, reader, snapshot = (ctypes.c_void_p() for _ in range(3))
    assert library.objcd_connect(bytes(daemon.socket), 0, ctypes.byref(client), None) == 0
    assert library.objcd_register_pack(client, b"shop", pack, ctypes.c_size_t(len(pack)), options, None, None) == 0
    assert library.objcd_reader_open(client, b"shop", ctypes.byref(reader), None) == 0
    assert library.objcd_snapshot_take(reader, ctypes.byref(snapshot), None) == 0
    objcctl("-w", "shop", "drop")  # a snapshot keeps its system
    imp = library.objcd_lookup_name(snapshot, 0, b"Cart", b"layout")
    library.objcd_reader_close(reader)
    library.objcd_disconnect(client)
    assert (imp.status, imp.address) == (0, cache.addresses["UIKitCore", "-[UIView layout]"])


def test_check_app_takes_a_base(daemon, tools, cache):
    app = tools.executable("Shop", "@interface Session : NSObject @end @implementation Session @end")
    findings = daemon.call("check_app", {"paths": [app]}, base=str(cache))["findings"]
    assert [(row["rule"], row["subject"]) for row in findings] == [("duplicate-class", "Session")]


def test_damaged_system_is_refused_before_it_is_stored(daemon, shop, saved):
    for content, cause in (saved.read_bytes().replace(b"layout", b"Layout"), "digest"), (b"text", "not a saved system"):
        with pytest.raises(RpcError, match=cause):
            daemon.call("register", "shop", {"paths": [shop]}, system=content)


@needs_root
def test_another_user_sends_the_system_and_names_no_path(daemon, objcctl, tmp_path, shop, saved):
    objcctl("register", shop, "--base", saved)
    objcctl("pack", shop, "-o", tmp_path / "pack")
    source, other = {"pack": (tmp_path / "pack").read_bytes()}, connect_as(daemon, FIRST)
    assert "own user" in refusal(DENIED, other, "register", "shop", source, base=str(saved))
    assert "own user" in refusal(DENIED, other, "check_app", source, base=str(saved))
    other.call("register", "shop", source, system=saved.read_bytes())
    assert other.call("resolve", "shop", QUERIES[0])["image"] == "UIKitCore"
    assert len(systems_in_memory(daemon)) == 1
