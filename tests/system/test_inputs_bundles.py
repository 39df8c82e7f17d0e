"""What a bundle, folder, archive or pack means, and how the libraries of a launch are found."""

import plistlib
import shutil
import stat
import tarfile
import unicodedata
import zipfile

import pytest
from packs import refusal, scan

SHOP = {"Shop": "given", "Kit": "dependency", "Core": "dependency", "Unused": "unlinked", "Charts": "unlinked"}


def defining(name):
    return f"@interface {name} : NSObject @end @implementation {name} - (void)run {{}} @end"


@pytest.fixture(scope="module")
def shop(module_tools):
    """Shop links Kit, which links Core by Shop's run path. Only the extension links Charts."""
    tools = module_tools
    core, charts, _ = (
        tools.framework(f"Shop.app/Frameworks/{n}.framework", defining(n)) for n in ("Core", "Charts", "Unused")
    )
    kit = tools.framework("Shop.app/Frameworks/Kit.framework", defining("Kit"), links=[core])
    app = tools.app("Shop.app", defining("Shop"), links=[kit])
    rpaths = ["@executable_path/../../Frameworks"]
    tools.app("Shop.app/PlugIns/Widget.appex", defining("Widget"), links=[charts], rpaths=rpaths)
    tools.bundle("Shop.app/PlugIns/Tests.xctest/Tests", defining("Tests"), loader=app)
    tools.path("Shop.app/logo.png").write_bytes(b"\x89PNG" + bytes(2000))
    return app.parent


@pytest.fixture
def own_shop(shop, tmp_path):
    return shutil.copytree(shop, tmp_path / "Shop.app")


def files_of(folder, prefix=""):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {f"{prefix}{path.relative_to(folder.parent)}": path.read_bytes() for path in paths}


def write_zip(path, files, links=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, target in dict(links).items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK | 0o755) << 16
            archive.writestr(entry, target)
    return path


def test_app_means_its_launch(shop, objcctl):
    objcctl("register", shop)
    images = {row["image"]: row["linked"] for row in objcctl("images", "--json").json}
    assert images == {name: role != "unlinked" for name, role in SHOP.items()}
    assert "Core" in objcctl("resolve", "-[Core run]").out
    for absent in "Unused", "Widget", "Tests":
        objcctl("resolve", f"-[{absent} run]", status=1)


def test_dependency_is_recorded_by_its_real_path(shop, sandbox, tmp_path):
    (tmp_path / "link").symlink_to(shop)
    pack = scan(sandbox, "link", cwd=tmp_path)
    assert pack.fields["inputs"] == [str(shop)]
    assert pack.placements()[0]["resolved"] == [f"{shop}/Frameworks/Kit.framework/Kit"]


def test_no_deps_reads_the_executable_alone(shop, sandbox):
    assert scan(sandbox, "--no-deps", shop).roles() == {"Shop": "given"}


def test_every_process_adds_extensions_and_test_bundles(shop, sandbox):
    linked = {name: role for name, role in SHOP.items() if role != "unlinked"}
    assert scan(sandbox, "--every-process", shop).processes() == {
        "Shop.app": {**linked, "Unused": "unlinked"},
        "Widget.appex": {"Widget": "given", "Charts": "dependency"},
        "Tests.xctest": {**linked, "Tests": "given"},
    }


def test_every_process_parts_several_executables(tools, sandbox):
    for name in "one", "two":
        tools.executable(f"bin/{name}")
    processes = scan(sandbox, "--every-process", tools.folder / "bin").processes()
    assert processes == {"one": {"one": "given"}, "two": {"two": "given"}}


def test_search_adds_libraries_as_not_loaded(tools, shop, sandbox):
    tools.archive("Pods/Ads/libAds.a", tools.object("Ads.o", defining("Ads")))
    tools.executable("Pods/tool")
    assert scan(sandbox, "--search", tools.folder / "Pods", shop).roles() == {**SHOP, "libAds.a": "searched"}
    assert scan(sandbox, "--search", tools.folder / "Pods").roles() == {"libAds.a": "searched"}


def test_missing_library_is_a_warning_that_names_who_wanted_it(own_shop, objcctl):
    shutil.rmtree(own_shop / "Frameworks/Core.framework")
    assert "Kit links @rpath/Core.framework/Core" in objcctl("register", own_shop).err


def test_nearest_run_path_with_the_architecture_wins(tools, sandbox):
    tools.dylib("intel/libLeaf.dylib", "", arch="x86_64")
    near, _ = (tools.dylib(f"{folder}/libLeaf.dylib", "") for folder in ("near", "far"))
    rpaths = ["@loader_path/../intel", "@loader_path/../near"]
    middle = tools.dylib(
        "lib/libMiddle.dylib", "", links=[near], rpaths=rpaths, install_name="@executable_path/lib/libMiddle.dylib"
    )
    app = tools.executable("App", links=[middle], rpaths=["@executable_path/far"])
    assert [placement["key"] for placement in scan(sandbox, app).placements()] == [str(app), str(middle), str(near)]


def test_system_library_is_never_taken_from_beside_the_input(tools, sandbox):
    tools.dylib("libobjc.A.dylib", "")
    assert scan(sandbox, tools.dylib("Kit", defining("Kit"))).roles() == {"Kit": "given"}


def test_framework_alone_finds_the_frameworks_beside_it(shop, sandbox):
    assert scan(sandbox, shop / "Frameworks/Kit.framework").roles() == {"Kit": "given", "Core": "dependency"}


def as_finder_zips(shop, folder):
    files = files_of(shop)
    litter = {"__MACOSX/Shop.app/._Shop": b"\0\5\26\7", "Shop.app/Frameworks/._libX.dylib": files["Shop.app/Shop"]}
    return write_zip(folder / "Shop.ZIP", {**litter, ".DS_Store": b"\0\0\0\1Bud1", **files})


def as_ipa(shop, folder):
    beside = {"SwiftSupport/iphoneos/libswiftCore.dylib": (shop / "Frameworks/Kit.framework/Kit").read_bytes()}
    return write_zip(folder / "Shop.ipa", {**files_of(shop, "Payload/"), **beside})


def as_windows_zips(shop, folder):
    return write_zip(folder / "Shop.zip", {name.replace("/", "\\"): data for name, data in files_of(shop).items()})


def as_ci_artifact(shop, folder):
    return write_zip(folder / "artifact", {"build/Shop.ipa": as_ipa(shop, folder).read_bytes(), "log.txt": b"ok"})


def with_other_letters(shop, folder):
    name = unicodedata.normalize("NFD", "Café 商店.APP")
    return write_zip(folder / "商店.ipa", {f"Payload/{name}{path[8:]}": data for path, data in files_of(shop).items()})


def as_xcarchive(shop, folder):
    shutil.copytree(shop, folder / "Shop.xcarchive/Products/Applications/Shop.app")
    shutil.copytree(shop, folder / "Shop.xcarchive/dSYMs/Shop.app.dSYM")
    return folder / "Shop.xcarchive"


def as_tar(compression):
    def write(shop, folder):
        with tarfile.open(folder / "Shop.data", f"w:{compression}") as tar:
            tar.add(shop, "./Shop.app")
        return folder / "Shop.data"

    return pytest.param(write, id=f"tar {compression}")


@pytest.mark.parametrize(
    "wrap",
    [as_ipa, as_finder_zips, as_windows_zips, as_ci_artifact, with_other_letters, as_xcarchive]
    + [as_tar(compression) for compression in ("", "gz", "bz2", "xz")],
)
def test_wrapped_app_is_the_same_app(shop, sandbox, tmp_path, wrap):
    wrapped = wrap(shop, tmp_path)
    pack = scan(sandbox, wrapped)
    assert (pack.roles(), pack.warnings) == (SHOP, [])
    assert pack.images == scan(sandbox, shop).images
    assert all(placement["key"].startswith(f"{wrapped}/") for placement in pack.placements())


XML = plistlib.dumps({"CFBundleExecutable": "Main"})


@pytest.mark.parametrize(
    "plist",
    [
        XML,
        plistlib.dumps({"CFBundleExecutable": "Main"}, fmt=plistlib.FMT_BINARY),
        b"\xef\xbb\xbf" + XML,
        XML.replace(b"\n", b"\r\n"),
    ],
    ids=["xml", "binary", "byte-order mark", "crlf"],
)
def test_info_plist_names_the_executable(tools, sandbox, plist):
    tools.executable("Shop.app/Contents/MacOS/Main")
    tools.executable("Shop.app/Contents/MacOS/Shop")
    tools.path("Shop.app/Contents/Info.plist").write_bytes(plist)
    assert scan(sandbox, tools.folder / "Shop.app").roles() == {"Main": "given"}


@pytest.mark.parametrize("declared", ["CAFÉ", unicodedata.normalize("NFD", "Café"), "$(EXECUTABLE_NAME)"])
def test_executable_is_found_under_another_spelling(tools, sandbox, declared):
    tools.executable("Shop.app/Café")
    assert scan(sandbox, tools.info_plist("Shop.app", CFBundleExecutable=declared).parent).roles() == {"Café": "given"}


@pytest.mark.parametrize("plist", [b"", XML[:-40], XML.decode().encode("utf-16")], ids=["empty", "cut", "utf-16"])
def test_unreadable_info_plist_is_reported_with_the_guess(tools, sandbox, plist):
    tools.executable("Shop.app/Shop")
    tools.path("Shop.app/Info.plist").write_bytes(plist)
    [warning] = scan(sandbox, "Shop.app", cwd=tools.folder).warnings
    assert warning.startswith("Shop.app/Info.plist is neither") and "Shop was taken as the executable" in warning


def test_helper_does_not_stand_in_for_a_missing_executable(tools, sandbox):
    tools.executable("Shop.app/Contents/MacOS/updater")
    tools.info_plist("Shop.app/Contents", CFBundleExecutable="Shop")
    assert "Shop.app lacks its executable" in refusal(sandbox, tools.folder / "Shop.app")


@pytest.mark.parametrize("links", ["kept", "dropped", "as text", "as copies"])
def test_versioned_framework_survives_what_zip_tools_do_to_links(tools, sandbox, links):
    home = "Shop.app/Contents/Frameworks/Kit.framework"
    kit = tools.dylib(
        f"{home}/Versions/A/Kit", "", install_name="@rpath/Kit.framework/Versions/A/Kit", platform="macos"
    )
    tools.executable(
        "Shop.app/Contents/MacOS/Shop", links=[kit], rpaths=["@loader_path/../Frameworks"], platform="macos"
    )
    targets = {f"{home}/Versions/Current": "A", f"{home}/Kit": "Versions/Current/Kit"}
    copies = dict.fromkeys([f"{home}/Versions/Current/Kit", f"{home}/Kit"], kit.read_bytes())
    files = files_of(tools.folder / "Shop.app") | {"as text": targets, "as copies": copies}.get(links, {})
    archive = write_zip(tools.path("Shop.zip"), files, targets if links == "kept" else {})
    keys = [placement["key"] for placement in scan(sandbox, archive).placements()]
    assert keys == [f"{archive}/Shop.app/Contents/MacOS/Shop", f"{archive}/{home}/Versions/A/Kit"]


@pytest.mark.parametrize("target", ["{folder}/Kit.framework", "../../../Kit.framework", "Kit.framework"])
def test_nothing_in_an_archive_leads_out_of_it(own_shop, sandbox, tmp_path, target):
    kit = (own_shop / "Frameworks/Kit.framework").rename(tmp_path / "Kit.framework")
    files = {**files_of(own_shop), "../Shop.app/Frameworks/Kit.framework/Kit": (kit / "Kit").read_bytes()}
    links = {"Shop.app/Frameworks/Kit.framework": target.format(folder=tmp_path)}
    archive = write_zip(tmp_path / "Shop.zip", files, links)
    before = sorted(tmp_path.rglob("*"))
    assert "Kit" not in scan(sandbox, archive, cwd=own_shop).roles()
    assert sorted(tmp_path.rglob("*")) == before


def test_wheel_means_all_its_mach_o_files(tools, sandbox):
    library = tools.dylib(
        "pkg/.dylibs/libCore.dylib", defining("Core"), install_name="@loader_path/.dylibs/libCore.dylib"
    )
    for name in "a", "b":
        tools.bundle(f"pkg/{name}.cpython-312-darwin.so", defining(name), links=[library])
    wheel = write_zip(tools.path("pkg.whl"), {**files_of(tools.folder / "pkg"), "pkg/__init__.py": b""})
    names = "libCore.dylib", "a.cpython-312-darwin.so", "b.cpython-312-darwin.so"
    assert scan(sandbox, wheel).roles() == dict.fromkeys(names, "given")


def test_static_libraries_of_one_folder_are_named_after_it(tools, sandbox):
    ads, maps = (tools.archive(f"Pods/lib{n}.a", tools.object(f"{n}.o", defining(n))) for n in ("Ads", "Maps"))
    assert scan(sandbox, tools.folder / "Pods").roles() == {"Pods": "given"}
    assert scan(sandbox, ads, maps).roles() == {"libAds.a": "given"}


def test_archive_that_lies_beside_code_is_passed_over_aloud(tools, sandbox):
    kit = tools.dylib("sdk/Kit", "")
    write_zip(tools.path("sdk/more/Frameworks.zip"), {"Other": kit.read_bytes()})
    [warning] = scan(sandbox, "sdk", cwd=tools.folder).warnings
    assert warning.startswith("passed over: the archives inside sdk (Frameworks.zip)")


def test_folder_passes_over_other_architectures_and_lost_files_aloud(tools, sandbox):
    tools.dylib("libs/libArm.dylib", "")
    tools.dylib("libs/libIntel.dylib", "", arch="x86_64")
    tools.path("libs/libLost.a").write_text("version https://git-lfs.github.com/spec/v1\n")
    pack = scan(sandbox, "libs", cwd=tools.folder)
    assert pack.roles() == {"libArm.dylib": "given"}
    assert [warning.split(";")[0] for warning in pack.warnings] == [
        "passed over: libs/libLost.a is a Git LFS pointer, not the file itself",
        "passed over: libs/libIntel.dylib has no arm64 code",
    ]


@pytest.mark.parametrize("with_plist", [True, False])
def test_xcframework_gives_the_platform_that_fits(tools, sandbox, with_plist):
    libraries = []
    for platform, arch in ("macos", "arm64"), ("ios", "arm64"), ("ios-simulator", "x86_64"):
        system, dash, variant = platform.partition("-")
        folder = f"{system}-{arch}{dash}{variant}"
        tools.framework(f"Kit.xcframework/{folder}/Kit.framework", "", arch=arch, platform=platform)
        keys = {"LibraryIdentifier": folder, "LibraryPath": "Kit.framework", "SupportedArchitectures": [arch]}
        libraries.append(keys | {"SupportedPlatform": system} | ({"SupportedPlatformVariant": variant} if dash else {}))
    if with_plist:
        tools.info_plist("Kit.xcframework", AvailableLibraries=libraries)
    kit = tools.folder / "Kit.xcframework"
    for options, platform in ([], "ios"), (["--platform", "macos"], "macos"), (["--arch", "x86_64"], "ios-simulator"):
        assert [image["platform"] for image in scan(sandbox, *options, kit).images] == [platform]
    assert "ios-simulator (x86_64)" in refusal(sandbox, "--platform", "tvos", kit)


def meaning(pack):
    """All but the order of its images."""
    processes = [
        (
            process["name"],
            [{**placement, "image": pack.images[placement["image"]]} for placement in process["placements"]],
        )
        for process in pack.fields["processes"]
    ]
    return pack.fields["inputs"], processes


def test_pack_stands_for_its_inputs_after_they_are_gone(own_shop, sandbox, tmp_path):
    whole, first = scan(sandbox, "--every-process", own_shop), scan(sandbox, own_shop)
    shutil.rmtree(own_shop)
    for options, pack in (["--every-process"], whole), ([], first):
        (tmp_path / "kept").write_bytes(pack.data)
        assert meaning(scan(sandbox, *options, tmp_path / "kept")) == meaning(pack)
