#!/usr/bin/env python3
"""Writes ios.txt and macos.txt, the tables of the built-in system.

They come from two npm packages of NativeScript, at pinned versions. This needs npm;
building objcd does not. docs/system.md says what the tables can and cannot know.
"""

import copy
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

import read_ios
import read_macos
from declarations import Api, Interface, Method, Property, joined, selectors_of, table_lines
from spelling import Speller

IOS_PACKAGE = "@nativescript/types-ios@9.1.2"
MACOS_PACKAGE = "@nativescript/macos-node-api@0.4.0"
LICENCES = {IOS_PACKAGE: "Apache-2.0", MACOS_PACKAGE: "MIT"}

# The iOS package also declares NativeScript's own code, and its categories.
NOT_APPLES_FRAMEWORK = re.compile(r"NativeScript|NSCWinterTC|TNS|nsswiftsupport")
# A method is matched without its colons, since those are only guessed.
NOT_APPLES_METHOD = re.compile(
    r"tns_|nativeScript|(writeToFile|dataWithContentsOfFile|fileHandleWith|appendData"
    r"|stringWithContentsOfFile).*completion$|(set)?passThroughParent|atob$|btoa$",
    re.IGNORECASE,
)
# It leaves out what takes a zone, a va_list or one of GLKit's unions,
HIDDEN_ON_IOS = re.compile(r"^\+allocWithZone:|:arguments:|[fF]loat(Vector|Matrix)\d")
# and much of these frameworks, whose types it cannot express.
HIDDEN_TYPES = {"GLKit", "MetalPerformanceShadersGraph"}
# These have no version: modules that are no framework, and frameworks that are older
# than anything that the package declares in them.
UNDATED = {
    *("AppleArchive", "Compression", "Dispatch", "DispatchIntrospection", "Spatial"),
    *("BackgroundAssets", "BrowserEngineCore", "ExtensionKit", "OSLog", "UIUtilities"),
}
# The iOS package was made for the simulator. These frameworks of devices are not in it,
MISSING_ON_IOS = {"Cinematic", "MLCompute", "MetalFX", "MetalPerformanceShaders", "ThreadNetwork"}
# and it has the simulator's later version of these classes.
DEVICE_VERSIONS = {"CAMetalLayer": "8.0"}
# Frameworks with only a Swift API, which the package cannot declare, by the iOS release
# that brought each. A strong link to one is a common way to die on an older OS.
SWIFT_FRAMEWORKS = {
    "13.0": ["Combine", "CryptoKit", "RealityKit", "SwiftUI"],
    "14.0": ["WidgetKit"],
    "15.0": ["GroupActivities", "MusicKit"],
    "16.0": ["AppIntents", "Charts", "CoreTransferable", "WeatherKit"],
    "17.0": ["SwiftData", "TipKit"],
    "26.0": ["FoundationModels"],
}
# Getters and setters that neither package gives, and that shipped apps send. The package
# drops a getter's own name, and a setter that a category adds to a read-only property.
ACCESSORS = {
    ("UIApplication", "statusBarHidden"): ("isStatusBarHidden", "setStatusBarHidden:"),
    ("UIApplication", "statusBarOrientation"): ("statusBarOrientation", "setStatusBarOrientation:"),
    ("UIApplication", "statusBarStyle"): ("statusBarStyle", "setStatusBarStyle:"),
    ("UIDevice", "generatesDeviceOrientationNotifications"): ("isGeneratingDeviceOrientationNotifications", ""),
}

# Modules that are no framework of their own, by the library that has their classes.
HOMES = {
    "Runtime": "ObjectiveC",
    "_LocationEssentials": "CoreLocation",
    "UIUtilities": "UIKit",
}
PATHS = {"ObjectiveC": "/usr/lib/libobjc.A.dylib", "os": "/usr/lib/libSystem.B.dylib"}
# Links that the classes do not show. A framework also links those of its superclasses.
LINKS = {
    "AVFoundation": ["AVFAudio"],
    "AppKit": ["CoreData", "QuartzCore"],
    "Cocoa": ["AppKit"],
    "UIKit": ["QuartzCore"],
}


def download(package: str) -> dict[PurePosixPath, bytes]:
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        command = ["npm", "pack", "--silent", package]
        tarball = subprocess.check_output(command, cwd=folder, text=True).strip()
        with tarfile.open(Path(folder, tarball)) as archive:
            for member in archive:
                file = archive.extractfile(member) if member.isfile() else None
                if file:
                    files[PurePosixPath(member.name)] = file.read()
    return dict(sorted(files.items()))


def declarations_in(files: dict[PurePosixPath, bytes], folder: str) -> dict[str, str]:
    """Each framework's TypeScript declarations."""
    frameworks = {
        # TypeScript's own library has a UIEvent, so the package renames Apple's.
        path.name.removeprefix("objc!").removesuffix(".d.ts"): content.decode().replace("_UIEvent", "UIEvent")
        for path, content in files.items()
        if path.parent.name == folder
    }
    return {name: text for name, text in frameworks.items() if not NOT_APPLES_FRAMEWORK.match(name)}


def version_key(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in version.split(".") if number)


def restore_names(api: Api) -> None:
    """Both packages rename a protocol that has a class's name, as NSObjectProtocol."""

    def real_name(protocol: str) -> str:
        shorter = protocol.removesuffix("Protocol")
        return shorter if shorter in api.classes else protocol

    for interface in api.interfaces():
        adopted = (name for name in interface.protocols if name in api.protocols)
        interface.protocols = sorted(map(real_name, adopted))
        interface.framework = HOMES.get(interface.framework, interface.framework)
        if interface.name.startswith("OS_os_") or interface.name == "OS_object":
            interface.framework = "os"
    for protocol in api.protocols.values():
        protocol.name = real_name(protocol.name)
    api.protocols = {protocol.name: protocol for protocol in api.protocols.values()}


def protocols_of(api: Api, interface: Interface) -> set[str]:
    """What it adopts itself, and all that those inherit from."""
    names = set(interface.protocols)
    for name in interface.protocols:
        names |= protocols_of(api, api.protocols[name])
    return names


def inherited_protocols(api: Api, cls: Interface) -> set[str]:
    if not cls.superclass:
        return set()
    superclass = api.classes[cls.superclass]
    return protocols_of(api, superclass) | inherited_protocols(api, superclass)


def signed_selectors(interfaces: list[Interface]) -> set[str]:
    members = (member for interface in interfaces for member in interface.members)
    return {each.sign + name for each in members for name in selectors_of(each)}


def methods_of(interfaces: list[Interface]) -> list[Method]:
    members = (member for interface in interfaces for member in interface.members)
    return [member for member in members if isinstance(member, Method)]


def drop_foreign_methods(ios: Api, macos: Api) -> None:
    """The iOS package copies a protocol's methods into each class that adopts it.

    Nothing marks them. A class keeps one that differs from the protocol's in its
    version or its parameters' names, or that macOS shows to be the class's own.
    add_required_methods() later gives back the ones that the protocol requires.
    """
    for cls in ios.classes.values():
        adopted = protocols_of(ios, cls) | inherited_protocols(ios, cls)
        copies = {
            (method.sign, method.selector, method.since, method.parameters)
            for method in methods_of([ios.protocols[name] for name in adopted])
        }
        twin = macos.classes.get(cls.name)
        own = signed_selectors([twin] if twin else [])
        for method in methods_of([cls]):
            key = (method.sign, method.selector, method.since, method.parameters)
            is_copy = key in copies and method.sign + method.selector not in own
            if is_copy or NOT_APPLES_METHOD.match(method.selector.replace(":", "")):
                cls.members.remove(method)


def borrow_accessors(ios: Api, macos: Api) -> None:
    """A property that both systems have takes its getter and setter from macOS."""
    for ours, theirs in [(ios.classes, macos.classes), (ios.protocols, macos.protocols)]:
        for name in ours.keys() & theirs.keys():
            twins = {
                (member.sign, member.name): member for member in theirs[name].members if isinstance(member, Property)
            }
            for member in ours[name].members:
                if isinstance(member, Property) and (member.sign, member.name) in twins:
                    twin = twins[member.sign, member.name]
                    member.getter = twin.getter
                    if member.setter and (twin.setter or ours is ios.protocols):
                        member.setter = twin.setter


def borrow_hidden_members(ios: Api, macos: Api) -> None:
    """Takes from macOS what the iOS package leaves out of the classes that both have.

    That is what ARC forbids, what JavaScript cannot call, and one of any two methods
    with the same name. Nothing else is taken, since most of it is macOS's alone.
    """
    ios.protocols["NSObject"].members = macos.protocols["NSObject"].members
    for name in ios.classes.keys() & macos.classes.keys():
        cls = ios.classes[name]
        declared = signed_selectors([cls])
        names = {joined(selector) for selector in declared}
        for member in macos.classes[name].members:
            selector = member.sign + selectors_of(member)[0]
            is_hidden = (
                (isinstance(member, Method) and member.variadic)
                or HIDDEN_ON_IOS.search(selector)
                or cls.framework in HIDDEN_TYPES
                or joined(selector) in names
            )
            if is_hidden and selector not in declared:
                cls.members.append(copy.copy(member))


def borrow_protocol_members(ios: Api, macos: Api) -> None:
    """The iOS package has no class property of a protocol, and empties a few protocols.

    NSFastEnumeration is one of them, whose method every for-in loop sends.
    """
    for name in ios.protocols.keys() & macos.protocols.keys():
        protocol = ios.protocols[name]
        declared = signed_selectors([protocol])
        for member in macos.protocols[name].members:
            is_class_property = isinstance(member, Property) and member.sign == "+"
            is_new = member.sign + selectors_of(member)[0] not in declared
            if is_new and (is_class_property or not declared):
                protocol.members.append(copy.copy(member))


def correct_accessors(ios: Api) -> None:
    for (class_name, name), (getter, setter) in ACCESSORS.items():
        members = ios.classes[class_name].members
        found = next(each for each in members if isinstance(each, Property) and each.name == name)
        found.getter, found.setter = getter, setter


def correct_for_devices(ios: Api, macos: Api) -> None:
    for name, version in DEVICE_VERSIONS.items():
        ios.classes[name].since = version
    for ours, theirs in [(ios.classes, macos.classes), (ios.protocols, macos.protocols)]:
        for name, interface in theirs.items():
            if interface.framework in MISSING_ON_IOS:
                ours.setdefault(name, copy.deepcopy(interface))


def add_swift_frameworks(ios: Api) -> None:
    for version, names in SWIFT_FRAMEWORKS.items():
        for name in names:
            ios.versions[name] = {version}


def add_required_methods(api: Api) -> None:
    """A class declares what its protocols require, unless a superclass has them too."""
    for cls in api.classes.values():
        declared = signed_selectors([cls])
        for name in sorted(protocols_of(api, cls) - inherited_protocols(api, cls)):
            protocol = api.protocols[name]
            for member in copy.deepcopy(protocol.members):
                names = {member.sign + each for each in selectors_of(member)}
                # The root classes have the one optional method of theirs as well.
                if (member.optional and name != "NSObject") or names <= declared:
                    continue
                member.optional = False
                cls.members.append(member)
                declared |= names


def drop_implied_versions(api: Api) -> None:
    """A member has the version of its class or protocol, unless it came later."""
    for interface in api.interfaces():
        for member in interface.members:
            if version_key(member.since) <= version_key(interface.since):
                member.since = ""


def frameworks_of(api: Api) -> dict[str, list[str]]:
    """Each framework's words in the table: its version, its path and its links."""
    # A framework is as old as the oldest thing in it, if every one has a version.
    versions = {
        name: min(known, key=version_key)
        for name, known in api.versions.items()
        if known and "" not in known and name[0].isupper() and name not in UNDATED
    }
    links: dict[str, set[str]] = {name: set() for name in versions}
    links.update({interface.framework: set() for interface in api.interfaces()})
    for cls in api.classes.values():
        if cls.superclass:
            links[cls.framework].add(api.classes[cls.superclass].framework)
        if cls.framework not in PATHS:
            links[cls.framework].add("Foundation")
    for name, linked in LINKS.items():
        if name in links or (name == "Cocoa" and "AppKit" in links):
            links.setdefault(name, set()).update(linked)
    return {
        name: [
            versions.get(name, ""),
            f"path={PATHS[name]}" if name in PATHS else "",
            *(f"links={other}" for other in sorted(linked - {name})),
        ]
        for name, linked in links.items()
    }


def write_table(name: str, api: Api, packages: list[str]) -> None:
    add_required_methods(api)
    drop_implied_versions(api)
    lines = [
        "# Apple's public API. generate.py writes this, and docs/system.md explains it.",
        *(f"# From the npm package {each} ({LICENCES[each]})." for each in packages),
        *table_lines(api, frameworks_of(api)),
    ]
    Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


def main() -> None:
    files = download(MACOS_PACKAGE)
    binary = next(data for data in files.values() if read_macos.MAGIC in data)
    macos = read_macos.read(binary, declarations_in(files, "types"))
    restore_names(macos)

    files = download(IOS_PACKAGE)
    ios = read_ios.read(declarations_in(files, "objc-x86_64"), Speller(macos))
    restore_names(ios)
    drop_foreign_methods(ios, macos)
    borrow_accessors(ios, macos)
    borrow_hidden_members(ios, macos)
    borrow_protocol_members(ios, macos)
    correct_accessors(ios)
    correct_for_devices(ios, macos)
    add_swift_frameworks(ios)

    write_table("ios.txt", ios, [IOS_PACKAGE, MACOS_PACKAGE])
    write_table("macos.txt", macos, [MACOS_PACKAGE])


if __name__ == "__main__":
    main()
