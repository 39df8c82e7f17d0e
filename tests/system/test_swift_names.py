"""Swift's names: readable for people, as stored for scripts, and accepted in either form."""

import pytest

WIDGET, WINDOW, MOVING = "_TtC3Kit6Widget", "_TtCC3Kit6Widget6Window", "_TtP3Kit6Moving_"
SECRET, CACHE, OTHER_CACHE = (f"_TtC3KitP33_{n * 32}{name}" for n, name in zip("ABC", ["6Secret", "5Cache", "5Cache"]))
LOCAL = "_TtCF3Kit4makeFT_T_L_5Local"


def swift_class(stored, source_name, superclass="NSObject", methods="- (void)open {}"):
    named = f'__attribute__((objc_runtime_name("{stored}")))'
    return f"{named} @interface {source_name} : {superclass} @end @implementation {source_name} {methods} @end\n"


SOURCE = (
    f'__attribute__((objc_runtime_name("{MOVING}"))) @protocol Moving - (void)move; @end\n'
    + swift_class(WIDGET, "A", "NSObject <Moving>")
    + swift_class(WINDOW, "B", "A", "+ (void)load {} - (void)open {}")
    + swift_class(SECRET, "C")
    + swift_class(CACHE, "D")
    + swift_class(OTHER_CACHE, "E")
    + swift_class(LOCAL, "F")
    + "@implementation B (Late) - (void)open {} @end"
)


@pytest.fixture(scope="module")
def world(module_tools, start_module_daemon):
    daemon = start_module_daemon()
    daemon.ctl("register", module_tools.dylib("Kit", SOURCE))
    return daemon


@pytest.mark.parametrize("stored, display", [(WINDOW, "Kit.Widget.Window"), (SECRET, "Kit.Secret"), (LOCAL, LOCAL)])
def test_either_form_leads_to_the_class(world, stored, display):
    for name in stored, display, f"{display}@Kit":
        rows = [
            world.call("resolve", "default", f"-[{name} open]"),
            *world.call("class", "default", name),
            world.call("impls", "default", f"-[{name} open]")[0],
            world.call("header", "default", name)[-1],
            world.call("tree", "default", **{"class": name})[-1],
        ]
        assert {(row["class"], row["display_name"]) for row in rows} == {(stored, display)}


@pytest.mark.parametrize(
    "command",
    [
        ["resolve", "--all", f"-[{WINDOW} open]"],
        ["impls", "-[Kit.Wid*w *]"],
        ["tree", WINDOW],
        ["tables"],
        ["loads"],
        ["find", "window"],
        ["why", f"-[{WINDOW} opne]: unrecognized selector sent to instance 0x1"],
    ],
    ids=lambda command: command[0],
)
def test_text_for_people_is_readable(world, command):
    out = world.ctl(*command, status=None).out
    assert "Kit.Widget.Window" in out and WINDOW not in out


def test_dump_keeps_stored_names_and_its_columns(world):
    assert (WINDOW, "Kit", WIDGET, "realized") in world.ctl("dump", "classes").rows
    assert (WIDGET, MOVING) in world.ctl("dump", "conforms").rows


def test_a_protocol_has_a_display_name_too(world):
    assert "// Protocol Kit.Moving, in Kit" in world.ctl("header", "Kit.Moving").lines
    assert "Kit.Moving" in world.ctl("class", "Kit.Widget").out


def test_a_name_that_two_classes_display_as_picks_neither(world):
    for command in ["class", "Kit.Cache"], ["header", "Kit.Cache"]:
        message = world.ctl(*command, status=2).err
        assert "ambiguous" in message and CACHE in message and OTHER_CACHE in message
    missed = world.ctl("resolve", "-[Kit.Cache open]", status=1).out
    assert CACHE in missed and OTHER_CACHE in missed
    assert world.call("resolve", "default", f"-[{OTHER_CACHE} open]")["class"] == OTHER_CACHE


def test_a_listing_says_when_two_classes_print_alike(world):
    result = world.ctl("tree")
    assert result.out.count("Kit.Cache") == 2
    assert f"Kit.Cache stands for both {CACHE} and {OTHER_CACHE}" in result.err
    assert world.ctl("tree", WIDGET).err == ""


def test_a_run_time_change_takes_a_display_name(tools, daemon, objcctl):
    objcctl("register", tools.dylib("Kit", SOURCE))
    daemon.call("add_method", "default", "-[Kit.Secret close]", 0x77)
    daemon.restart()
    assert daemon.call("resolve", "default", f"-[{SECRET} close]")["address"] == 0x77
