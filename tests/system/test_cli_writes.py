"""objcctl's commands that change something: images, run-time changes, worlds, events and the daemon."""

import json
import os
import subprocess

import pytest
from harness import BIN

KIT = "@interface Cart : NSObject @end @implementation Cart - (void)total {} - (void)pay {} @end"
PLUGIN = "@interface Cart : NSObject @end @interface Gift : Cart @end @implementation Gift + (void)load {} @end"


@pytest.fixture(scope="module")
def kit(module_tools):
    return module_tools.dylib("Kit", KIT)


@pytest.fixture(scope="module")
def plugin(module_tools, kit):
    return module_tools.dylib("Plugin", PLUGIN, links=[kit], rpaths=["@loader_path"])


def test_register_tells_what_became_of_each_image(objcctl, tools):
    kit = tools.dylib("Kit", KIT)
    assert objcctl("register", "Kit", cwd=kit.parent).lines == [
        "added     Kit",
        "1 image, 1 class, 0 categories, 2 methods",
    ]
    assert objcctl("register", kit).lines[0] == "unchanged Kit"
    tools.dylib("Kit", PLUGIN.replace("@end", "@end @implementation Cart @end", 1))
    [result] = objcctl("register", "--json", kit).json
    assert (result["images"][0]["action"], result["counts"]["classes"]) == ("replaced", 2)


def test_a_missing_library_is_a_warning_on_stderr(objcctl, plugin):
    done = objcctl("register", "--no-deps", plugin)
    assert done.err.startswith("objcctl: warning: Plugin links @rpath/Kit") and "links" not in done.out


def test_a_bad_input_exits_2_and_changes_nothing(objcctl, kit):
    done = objcctl("register", kit, kit.with_name("Absent"), status=2)
    assert done.out == "" and "Absent" in done.err
    objcctl("class", "Cart", "-f", kit.with_name("Absent"), status=2)
    listed = objcctl("dump", "classes")
    assert listed.out == "" and "world default is empty" in listed.err


def test_unregister_takes_a_name_or_the_path_that_was_registered(objcctl, kit, plugin):
    objcctl("register", plugin)
    assert "Plugin" in objcctl("unregister", "Kit", status=2).err
    assert "no image Till" in objcctl("unregister", "Till", status=1).err
    assert objcctl("unregister", "./Kit", "--cascade", cwd=kit.parent).lines == ["removed   Kit", "removed   Plugin"]


def test_traces_go_to_stderr_only_when_asked_for(objcctl, plugin):
    asked = {"OBJC_PRINT_LOAD_METHODS": "YES", "OBJC_PRINT_IMAGES": "NO"}
    lines = objcctl("register", plugin, env=asked).err.splitlines()
    assert all(line.startswith("objc: LOAD: ") for line in lines) and any("+[Gift load]" in line for line in lines)
    assert "objc: IMAGES: " in objcctl("images", "-f", plugin, env={"OBJC_PRINT_IMAGES": "1"}).err


def test_objc_help_lists_every_trace(daemon, objcctl):
    listing = objcctl(env={"OBJC_HELP": "1"}).err
    traces = daemon.call("api_info")["traces"]
    assert traces and all(f"{trace['name']}: {trace['summary']}" in listing for trace in traces)


def test_a_pack_answers_as_its_inputs_do(objcctl, plugin, tmp_path):
    assert objcctl("pack", plugin, "-o", "release", cwd=tmp_path).out.startswith("wrote release: 2 images, ")
    assert os.listdir(tmp_path) == ["release"]
    assert objcctl("dump", "methods", "-f", tmp_path / "release").out == objcctl("dump", "methods", "-f", plugin).out
    assert (
        objcctl("pack", plugin, "-o", "-").out.encode(errors="surrogateescape") == (tmp_path / "release").read_bytes()
    )


def test_a_pack_that_fails_loses_nothing(sandbox, tools, tmp_path):
    kit, old = tools.dylib("Kit", KIT), tmp_path / "old"
    binary = kit.read_bytes()
    sandbox.run("objcctl", "pack", kit, "-o", old)
    release = old.read_bytes()
    for given in kit, kit.parent:
        assert "is not an image pack" in sandbox.run("objcctl", "pack", given, "-o", kit, status=2).err
    sandbox.run("objcctl", "pack", tmp_path / "Absent", "-o", old, status=2)
    assert "No such file" in sandbox.run("objcctl", "pack", kit, "-o", tmp_path / "no" / "new", status=2).err
    assert "No space left" in sandbox.run("objcctl", "pack", kit, "-o", "/dev/full", status=2).err
    assert (kit.read_bytes(), old.read_bytes(), sorted(os.listdir(tmp_path))) == (binary, release, ["Kit", "old"])
    assert not sandbox.socket.exists()


def test_a_class_is_made_used_and_disposed_of(objcctl, kit):
    objcctl("register", kit)
    objcctl("allocate-class", "Sale", "--superclass", "Cart")
    assert objcctl("add-ivar", "Sale", "_on", 1).out == "added _on to Sale at offset 8\n"
    assert objcctl("add-ivar", "Sale", "_rate", 4, "--alignment", 4, "--json").json[0]["offset"] == 16
    objcctl("add-method", "-[Sale start]", "0xffffffffffffff00", "--types", "v16@0:8")
    objcctl("add-protocol", "Sale", "NSCopying")
    objcctl("resolve", "-[Sale start]", status=1)
    assert objcctl("register-class", "Sale").out == "registered Sale\n"
    assert objcctl("resolve", "-[Sale start]").out == "-[Sale start]  <dynamic>  0xffffffffffffff00\n"
    assert ("Sale", "NSCopying") in objcctl("dump", "conforms").rows
    assert "its ivars are fixed" in objcctl("add-ivar", "Sale", "_late", 8, status=2).err
    assert objcctl("dispose-class", "Sale").out == "disposed of Sale\n"
    objcctl("class", "Sale", status=1)


def test_resolve_shows_a_swizzle_and_what_was_there(objcctl, kit):
    objcctl("register", kit)
    total, pay = (row["address"] for row in objcctl("resolve", "--json", "-[Cart total]", "-[Cart pay]").json)
    done = objcctl("exchange-methods", "-[Cart total]", "-[Cart pay]")
    assert done.out == "exchanged -[Cart total] and -[Cart pay]\n"
    done = objcctl("resolve", "-[Cart total]")
    assert done.out == f"-[Cart total]  Kit  {pay}  swizzled: runs the original of -[Cart pay]\n"
    done = objcctl("replace-method", "-[Cart total]", "0x10")
    assert done.out == f"replaced -[Cart total]; it was {pay}, the original of -[Cart pay]\n"
    assert objcctl("resolve", "--all", "-[Cart total]").lines == [
        "-[Cart total]  Kit  0x10  swizzled",
        f"  was {pay}, the original of -[Cart pay], until replaced",
        f"  was {total}, the original of -[Cart total], until exchanged",
    ]
    assert objcctl("replace-method", "--json", "-[Cart total]", 32).json[0]["previous"]["address"] == "0x10"


def test_realize_and_future_class_say_whether_they_changed_anything(objcctl, kit, plugin):
    objcctl("register", kit)
    assert [objcctl("realize", "Cart").out for _ in range(2)] == ["realized Cart\n", "Cart needs no realizing\n"]
    objcctl("realize", "Gift", status=1)
    assert objcctl("future-class", "Gift").out == "reserved Gift\n"
    assert objcctl("class", "--json", "Gift").json[0]["state"] == "future"
    objcctl("register", plugin)
    assert "was_future" in objcctl("class", "--json", "Gift").json[0]["traits"]


def test_the_world_comes_from_the_option_then_the_environment(objcctl, kit):
    objcctl("register", kit, env={"OBJCD_WORLD": "inherited"})
    objcctl("register", kit, "-w", "given", env={"OBJCD_WORLD": "unused"})
    assert {row["world"]: row["images"] for row in objcctl("worlds", "--json").json} == {
        "default": 0,
        "given": 1,
        "inherited": 1,
    }
    assert "takes no operand" in objcctl("drop", "given", status=2).err
    assert objcctl("-w", "given", "drop").out == "dropped world given\n"
    assert [line.split()[0] for line in objcctl("worlds").lines] == ["WORLD", "default", "inherited"]


def test_share_can_be_undone(objcctl, kit):
    objcctl("register", kit)
    for options, shared in ([], True), (["--off"], False):
        objcctl("share", *options)
        assert objcctl("worlds", "--json").json[0]["shared"] is shared


def test_watch_tells_of_the_images_that_are_there_and_then_of_changes(daemon, objcctl, kit):
    objcctl("register", kit)
    assert objcctl("watch", "-n", 2).lines == ["1  map     Kit", "1  load    Kit"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([BIN / "objcctl", "watch", "--json"], env=daemon.environment(), **pipes) as watcher:
        try:
            assert [json.loads(watcher.stdout.readline())["kind"] for _ in range(2)] == ["map", "load"]
            objcctl("add-method", "-[Cart tip]", "0x40")
            change = json.loads(watcher.stdout.readline())
            assert (change["operation"], change["arguments"]["implementation"]) == ("add_method", "0x40")
            objcctl("unregister", "Kit")
            assert json.loads(watcher.stdout.readline())["kind"] == "unmap"
            daemon.stop()
            assert watcher.wait() == 2 and b"objcd" in watcher.stderr.read()
        finally:
            watcher.kill()


def test_status_names_the_daemon_and_its_quotas(daemon, objcctl):
    [status] = objcctl("status", "--json").json
    text = objcctl("status").out
    assert f"process {daemon.pid}," in text and str(daemon.state) in text
    assert status["quotas"] and all(f"\n{quota['name']} " in text for quota in status["quotas"])


def test_stop_never_starts_a_daemon_but_other_commands_do(sandbox):
    assert "not running" in sandbox.run("objcctl", "stop").err
    assert str(sandbox.socket) in sandbox.run("objcctl", "--socket", sandbox.socket, "status", status=2).err
    assert not sandbox.socket.exists()
    [status] = sandbox.run("objcctl", "status", "--json").json
    assert sandbox.run("objcctl", "stop", "--json").json == [{"stopped": True, "pid": status["pid"]}]
