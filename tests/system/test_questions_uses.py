"""What rests on references: missing-selector, swizzle-conflict, unused, diff's senders, and link maps."""

import plistlib
import shutil

import pytest
from harness.objc import category, cls, declare

ANY_IMPORT = ["-undefined", "dynamic_lookup"]


@pytest.fixture
def ask(sandbox):
    return lambda *arguments, **options: sandbox.run("objcctl", *arguments, **options)


def sends(function, *selectors):
    declarations = "".join(f"- (void){selector};" for selector in selectors)
    messages = "".join(f"[it {selector}];" for selector in selectors)
    return f"@interface NSObject (_{function}) {declarations} @end void {function}(id it) {{ {messages} }}\n"


def swizzler(name, selector):
    return (
        "void *class_getInstanceMethod(Class, SEL), *method_setImplementation(void *, void *);\n"
        f"@implementation UIView ({name}) + (void)load {{\n"
        f"method_setImplementation(class_getInstanceMethod(self, @selector({selector})), [self description]); }} @end\n"
    )


def findings(ask, rule, *arguments, status=0):
    return {
        row["subject"]: row for row in ask("--json", "check", *arguments, status=status).json if row["rule"] == rule
    }


def test_only_a_selector_that_nothing_defines_or_declares_is_missing(tools, ask):
    source = """
        @protocol Feed @optional - (void)feedEnded; @end
        @interface Item : NSObject <Feed> @property (getter=isOpen) int open; @property (readonly) int price; @end
        @implementation Item @dynamic open, price; @end
        @interface NSObject (Odd) - (int)respondsToSelector:(SEL)s; - (void)_private; - (void)setPrice:(int)p; @end
        void objc_setAssociatedObject(id, SEL, id, int), class_addMethod(Class, SEL, void *, char *);
        void odd(Item *it) {
            if ([it respondsToSelector:@selector(_private)]) [it _private];
            [it respondsToSelector:@selector(onlyAsked)];
            objc_setAssociatedObject(it, @selector(onlyAKey), it, 0);
            class_addMethod([Item class], @selector(added), 0, "v@:");
            it.open = 1;
        }
        void act(id it) { [it addAction:@selector(tapped)]; [it setPrice:1]; }"""
    source += sends("pay", "feedEnded", "isOpen", "inKit", "layoutSubviews", "added", "addAction", "typo") + sends(
        "again", "typo"
    )
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", cls("Kit", "-inKit -addAction -addAction:(SEL)s"))
    found = findings(ask, "missing-selector", tools.app("Shop.app", source, links=[kit], ldflags=ANY_IMPORT).parent)
    assert {name: (row["level"], row["senders"]) for name, row in found.items()} == {
        "_private": ("note", ["_odd"]),
        "setPrice:": ("note", ["_act"]),
        "tapped": ("note", ["_act"]),
        "typo": ("note", ["_pay", "_again"]),
    }
    assert found["typo"]["message"].startswith("typo is sent by _pay and _again in Shop, and nothing loaded defines")
    assert found["tapped"]["message"].startswith("tapped is named by _act")
    assert "respondsToSelector:" in found["_private"]["message"]


def test_what_the_toolchain_provides_for_is_not_missing(tools, ask):
    source = """
        @interface Order : NSObject @property id items; @property id notes; @end
        @interface Order (Made) - (void)addItemsObject:(id)it; - (void)addNotesObject:(id)it; @end
        void complain(SEL);
        @implementation Order @dynamic items;
        - (void)settle __attribute__((objc_direct)) { complain(_cmd); }
        - (void)fill { for (id each in self.items) [self addItemsObject:each], [self addNotesObject:each]; } @end"""
    source += sends("swift", "__swift_count")
    found = findings(ask, "missing-selector", tools.executable("Shop", source, ldflags=ANY_IMPORT))
    assert list(found) == ["addNotesObject:"]


def test_a_searched_library_makes_it_an_error_only_for_a_class_that_is_there(tools, ask):
    members = {
        "OnSystem.o": category("NSString", "Zip", "-zipped"),
        "OnOurs.o": "@interface Cart : NSObject @end" + category("Cart", "Tax", "-taxed"),
        "Other.o": cls("Stranger", "-unrelated"),
    }
    tools.archive("Pods/libZip.a", *(tools.object(name, text) for name, text in members.items()))
    app = tools.app("Shop.app", cls("Cart") + sends("pay", "zipped", "taxed", "unrelated")).parent
    found = findings(ask, "missing-selector", app, "--search", tools.path("Pods"), status=1)
    assert {name: (row["level"], row["defined_in"]) for name, row in found.items()} == {
        "zipped": ("error", "libZip.a(OnSystem.o)"),
        "taxed": ("error", "libZip.a(OnOurs.o)"),
        "unrelated": ("note", None),
    }
    assert found["zipped"]["fix"] == "link libZip.a with -ObjC, or -force_load it"


def test_a_plug_in_is_checked_against_its_host(tools, ask):
    host = tools.app("Shop.app", cls("Cart", "-inHost") + swizzler("Host", "sendEvent:"), ldflags=ANY_IMPORT)
    for name in "One", "Two":
        source = sends("run", "inHost", f"absent{name}") + swizzler(name, "sendEvent:" if name == "Two" else "copy")
        tools.bundle(f"Shop.app/PlugIns/{name}.bundle/{name}", source, loader=host, ldflags=ANY_IMPORT)
    missing = findings(ask, "missing-selector", host.parent)
    assert {name: row["image"] for name, row in missing.items()} == {"absentOne": "One", "absentTwo": "Two"}
    [conflict] = findings(ask, "swizzle-conflict", host.parent).values()
    assert (
        conflict["message"]
        == "sendEvent: appears to be swizzled by +[UIView(Host) load] in Shop and +[UIView(Two) load] in Two"
    )


def test_libarclite_in_two_images_is_no_swizzle(tools, ask):
    def patcher(name):
        load = swizzler(name, "objectForKey:").replace(f"UIView ({name})", "__ARCLite__")
        return '__attribute__((visibility("hidden"))) @interface __ARCLite__ : NSObject @end\n' + load

    kit = tools.framework("Shop.app/Frameworks/Kit.framework", patcher("Kit"), ldflags=ANY_IMPORT)
    source = patcher("Shop") + swizzler("Own", "objectForKey:")
    app = tools.app("Shop.app", source, links=[kit], ldflags=ANY_IMPORT).parent
    assert [row["function"] for row in ask("--json", "swizzles", "-f", app).json] == ["+[UIView(Own) load]"]


def test_a_pack_without_references_is_checked_as_far_as_it_can_be(tools, ask, sandbox, tmp_path):
    with open(tmp_path / "bare.objcpack", "wb") as pack:
        sandbox.run("objcd-scan", tools.executable("Shop", sends("pay", "typo")), stdout=pack)
    result = ask("check", tmp_path / "bare.objcpack")
    assert result.out == "" and "missing-selector was not checked: Shop was read without its references" in result.err


def test_diff_takes_a_send_to_a_namesake_for_no_fault(tools, ask):
    senders = """
        @implementation Pay (Own) - (void)begin:(Hub *)hub { [hub start]; } @end
        id both(void) { [[Hub new] start]; return [Pay new]; }
        void lost(void) { [(id)[Pay new] start]; }"""

    def build(name, pay):
        return tools.executable(name, cls("Pay", pay) + cls("Hub", "-start") + senders)

    (row,) = ask("--json", "diff", build("old/Shop", "-start"), build("new/Shop", ""), status=1).json
    assert row["still_sent_by"] == ["_lost in Shop"]


def test_diff_marks_a_removed_method_that_is_still_sent(tools, ask):
    def build(folder, pay):
        source = cls("Pay", pay) + cls("Other", "-inKit -inApp") + sends("other", "inKit")
        kit = tools.framework(f"{folder}/Frameworks/Pay.framework", source)
        source = declare("Pay") + sends("pay", "gone", "description", "inApp") + "id make(void) { return [Pay new]; }"
        return tools.app(folder, source, links=[kit]).parent

    old, new = build("old/Shop.app", "-gone -quiet -inKit -inApp -description"), build("new/Shop.app", "")
    assert {row["subject"]: row["still_sent_by"] for row in ask("--json", "diff", old, new, status=1).json} == {
        "-[Pay gone]": ["_pay in Shop"],
        "-[Pay inApp]": ["_pay in Shop"],
        "-[Pay inKit]": [],
        "-[Pay quiet]": [],
        "-[Pay description]": [],
    }


def unused(ask, *arguments):
    return [row["name"] for row in ask("--json", "unused", "-f", *arguments).json]


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_unused_keeps_whatever_may_be_used(tools, ask, arch, tmp_path):
    source = "@protocol Watcher @optional - (void)cartChanged; @end\n" + cls("Base", "-inherited", "UIView")
    kept = (
        "-sent -cartChanged -inherited -layoutSubviews -scrollViewDidScroll:(id)v -byString -setByKey:(id)v -tap:(id)s"
    )
    source += cls("Cart", kept + " -neverSent", "Base", "<Watcher>", "@property (getter=isOpen) int open;")
    for name in "ByString", "ByCString", "InTable", "InNib", "InArchive", "InStoryboard", "InPlist", "Logged":
        source += cls(name)
    source += (
        cls("Early", "+load")
        + category("NSString", "Odd", "-neverSentEither -length")
        + sends("pay", "sent", "inherited")
    )
    source += """
        @interface Orphan : NSObject @end @implementation Orphan + (id)shared { return [Orphan new]; } @end
        const char *table[] = {"InTable"};
        void use(void *, ...);
        void start(void) { use([Cart new], @"ByString", "ByCString", @"byString", @"cart.byKey", @"Logged it"); }"""
    app = tools.app("Shop.app", source, arch=arch, ldflags=ANY_IMPORT).parent
    tools.info_plist("Shop.app", binary=True, CFBundleExecutable="Shop", NSPrincipalClass="InPlist")
    tools.path("Shop.app/en.lproj/A.nib").write_bytes(plistlib.dumps(["InNib", "tap:"], fmt=plistlib.FMT_BINARY))
    tools.path("Shop.app/Main.storyboardc/B.nib").write_bytes(b"NIBArchive\x01\0\0\0\x81\x08\x89InArchiveA\x81")
    tools.path("Shop.app/C.storyboard").write_text('<scene customClass="InStoryboard"/>')

    expected = ["Orphan", "Logged", "-[Cart neverSent]", "-[NSString(Odd) neverSentEither]"]
    assert unused(ask, app)[:2] == expected[:2] and sorted(unused(ask, app)) == sorted(expected)
    assert unused(ask, shutil.make_archive(tmp_path / "Shop", "zip", tmp_path, "Shop.app")) == unused(ask, app)
    result = ask("unused", "-f", app)
    total = sum(int(line.split()[0]) for line in result.lines[1:5])
    assert result.lines[-1].split(None, 1) == [str(total), "in all in Shop: 2 classes and 2 methods"]
    assert "Swift's direct calls" in result.err and "made at run time" in result.err


def test_unused_keeps_what_is_made_or_called_by_reflection(tools, ask):
    source = cls("Address") + cls("Item") + cls("Reply") + cls("Node", interface="@property (assign) Node *next;")
    source += "@protocol Item @end @protocol Service @optional - (void)fetch:(void (^)(Reply *))done; @end\n"
    properties = "@property (assign) Address *address; @property (assign) NSObject<Item> *items;"
    source += cls("Order", "+load -neverSent", adopts="<Service>", interface=properties)
    source += cls("CDVPlugin") + cls("Camera", "-takePicture", "CDVPlugin")
    source += cls("Calendar", "+moduleName +__rct_export__12 -addEvent")
    source += """
        @implementation Order (Services) - (void)quote:(id)board userData:(id)data error:(id *)error {} @end"""
    app = tools.app("Shop.app", source).parent
    tools.info_plist("Shop.app", CFBundleExecutable="Shop", NSServices=[{"NSMessage": "quote"}])
    assert unused(ask, app) == ["Node", "-[Order neverSent]"]


def test_unused_says_when_it_cannot_see_an_apps_resources(tools, ask, tmp_path):
    binary = tools.app("Shop.app", cls("Banner", superclass="UIView"))
    assert "without its .app" not in ask("unused", "-f", binary).err
    assert "Shop was given without its .app" in ask("unused", "-f", shutil.copy(binary, tmp_path / "Shop")).err


def test_unused_counts_an_extension_and_the_clients_of_a_lone_framework(tools, ask):
    source = (
        cls("ForApp", "-api") + cls("ForWidget") + cls("ForNobody") + cls("Hidden", attributes='visibility("hidden")')
    )
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", source)
    assert unused(ask, kit.parent) == ["Hidden"]

    uses = "@interface {0} : NSObject @end id make(void) {{ return [{0} new]; }}"
    app = tools.app("Shop.app", uses.format("ForApp"), links=[kit]).parent
    tools.app(
        "Shop.app/PlugIns/Widget.appex",
        uses.format("ForWidget"),
        links=[kit],
        rpaths=["@executable_path/../../Frameworks"],
    )
    assert unused(ask, app) == ["ForNobody", "Hidden", "-[ForApp api]"]


@pytest.fixture
def link_shop(tools):
    """Links Shop from its own object and two static libraries, and returns it with its map."""

    def link(folder, own="", ads_method="-md5"):
        ads = swizzler("Ads", "sendEvent:") + category("NSString", "Ads", ads_method) + cls("Banner")
        pay = swizzler("Pay", "sendEvent:") + category("NSString", "Pay", "-md5") + sends("pay", "typo")
        libraries = [
            tools.archive(f"{folder}/Pods (old)/lib{name}.a", tools.object(f"{folder}/{name}.o", text))
            for name, text in (("Ads", ads), ("Pay", pay))
        ]
        link_map = tools.path(f"{folder}/Shop.map")
        return (
            tools.executable(f"{folder}/Shop", own, *libraries, ldflags=["-ObjC", "-x", "-map", link_map, *ANY_IMPORT]),
            link_map,
        )

    return link


def test_a_link_map_names_the_library_that_code_came_from(ask, link_shop, tmp_path):
    shop, link_map = link_shop("build")
    assert not findings(ask, "swizzle-conflict", shop, status=1)
    text = ask("check", shop, "--link-map", link_map, status=1).out
    ads, pay = "Shop (from libAds.a(Ads.o))", "Shop (from libPay.a(Pay.o))"
    assert f"defined by NSString(Pay) in {pay} and NSString(Ads) in {ads}" in text
    assert f"typo is sent by _pay in {pay}" in text
    assert f"swizzled by +[UIView(Ads) load] in {ads} and +[UIView(Pay) load] in {pay}" in text
    assert f"Banner in {ads}" in ask("unused", "-f", shop, "--link-map", link_map).out
    rows = ask("--json", "swizzles", "-f", shop, "--link-map", link_map).json
    assert [row["member"] for row in rows] == ["libAds.a(Ads.o)", "libPay.a(Pay.o)"]

    # As Xcode 15 names members, and as an editor on Windows saves it.
    saved = b"\xef\xbb\xbf" + link_map.read_bytes().replace(b".a(", b".a[arm64][2](").replace(b"\n", b"\r\n")
    link_map.write_bytes(saved)
    assert ask("check", shop, "--link-map", link_map, status=1).out == text
    ask("pack", shop, "--link-map", link_map, "-o", tmp_path / "shop.objcpack")
    assert ask("check", tmp_path / "shop.objcpack", status=1).out == text


def test_a_map_of_another_build_or_a_damaged_one_is_refused(ask, link_shop):
    shop, link_map = link_shop("build")
    for number, change in enumerate(
        [{"own": "void more(void) {}"}, {"own": cls("More")}, {"own": 'char *more = "more";'}, {"ads_method": "-sha"}]
    ):
        other = link_shop(f"other{number}", **change)[1]
        assert "is the link map of another build of Shop" in ask("check", shop, "--link-map", other, status=2).err

    whole = link_map.read_text(errors="replace")
    for text, cause in [
        (whole[: whole.index("_OBJC_CLASS_$_Banner") - 40], "may have been cut short"),
        (whole[: whole.index("# Symbols:")], "ends before its symbols"),
        (whole.replace("[  1]", "[  7]", 1), "damaged at line 5"),
        ("", "is no link map"),
    ]:
        link_map.write_text(text)
        assert cause in ask("check", shop, "--link-map", link_map, status=2).err


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_check_finds_the_same_in_files_which_it_reads_briefly_as_in_their_whole_pack(tools, ask, arch):
    options = {"arch": arch, "ldflags": ANY_IMPORT}
    helper = """void *class_getInstanceMethod(Class, SEL), *method_setImplementation(void *, void *);
        void hook(SEL it) { method_setImplementation(class_getInstanceMethod(0, it), 0); }"""
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", helper + swizzler("Kit", "layoutSubviews"), **options)
    source = (
        sends("pay", "typo", "description") + "void hook(SEL); void start(void) { hook(@selector(layoutSubviews)); }"
    )
    app = tools.app("Shop.app", source, links=[kit], **options).parent
    ask("pack", app, "-o", tools.path("whole.objcpack"))
    findings = ask("--json", "check", app).json
    assert {row["rule"] for row in findings} == {"missing-selector", "swizzle-conflict"}
    assert findings == ask("--json", "check", tools.path("whole.objcpack")).json
