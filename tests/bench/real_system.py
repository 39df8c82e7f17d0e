"""The rows about a real OS, on a generated shared cache of a real one's size.

At the full scale it has 3,000 libraries, 150,000 classes, 2 million methods and 3 million exports, in 4 GB of which
most is a hole where the code would be. It also has whatever the app that is checked imports, so that `check` does the
work of a sound app and not that of a thousand missing symbols.
"""

import collections
import functools
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

from commands import LARGEST_APP, TESTS, check_output, corpus_file, timed
from rig import Failure, Rig, Samples, run

sys.path.append(str(TESTS / "fixtures"))

from shared_cache import Category, Class, Layout, Library, write_cache  # noqa: E402

LIBOBJC = "/usr/lib/libobjc.A.dylib"
LIBRARIES_PER_IMAGE = 3  # of the benchmark's scale, whose full value is 1000
CLASSES, METHODS, CATEGORIES, EXPORTS = 50, 12, 4, 900  # of each library; the methods are those of each class
CATEGORY_METHODS = 17
CODE_BYTES = 1_200_000
COMMON_SELECTORS = 20_000
QUESTIONS = 200
MACH_O = b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"


def imports_of(app: Path) -> dict[str, set[str]]:
    """What the app's images import from each library of the OS."""
    imports: dict[str, set[str]] = collections.defaultdict(set)
    for file in sorted(app.rglob("*")):
        if not file.is_file() or not file.read_bytes().startswith(MACH_O):
            continue
        links = run("llvm-objdump-19", "--macho", "--arch=arm64", "--dylibs-used", file)
        symbols = run("llvm-nm-19", "--arch=arm64", "-m", "-u", file)
        for path in re.findall(r"^\s+(/(?:usr/lib|System)/\S+)", links, re.MULTILINE):
            short_name = re.escape(Path(path).name.partition(".")[0])
            imports[path] |= set(re.findall(rf"external (\S+) \(from {short_name}\)", symbols))
    return imports


def imported_library(path: str, symbols: set[str], links: list[str]) -> Library:
    names = sorted(symbol.removeprefix("_OBJC_CLASS_$_") for symbol in symbols if symbol.startswith("_OBJC_CLASS_$_"))
    classes = [Class(name, ivars=["_private"]) for name in names if name != "NSObject"]
    if path == LIBOBJC:
        classes.insert(0, Class("NSObject", None, ["-init", "+alloc"], ["isa"]))
    return Library(path, links, classes, exports=sorted(symbols))


def filler_path(number: int) -> str:
    return f"/System/Library/PrivateFrameworks/Filler{number}.framework/Filler{number}"


def filler_library(number: int, chance: random.Random) -> Library:
    """Half of its selectors are its own. It links earlier ones, and has categories on NSObject and on their classes."""

    def methods(owner: str, count: int) -> list[str]:
        own = [f"-{owner}PerformStep{index}WithOptions:" for index in range(count // 2)]
        common = [f"-commonSelector{index}:" for index in chance.sample(range(COMMON_SELECTORS), count - len(own))]
        return own + common

    earlier = [chance.randrange(number) for _ in range(4 if number else 0)]
    classes = []
    for index in range(CLASSES):
        name = f"F{number}Controller{index}"
        superclass = f"F{chance.choice(earlier)}Controller0" if earlier and index % 3 == 1 else "NSObject"
        ivars = ["_delegate", f"_{name}State"]
        classes.append(Class(name, superclass, methods(name, METHODS), ivars, ["delegate"], [f"F{number}Delegate"]))
    targets = ["NSObject", *(f"F{other}Controller0" for other in earlier)][:CATEGORIES]
    categories = [
        Category(f"F{number}", target, methods(f"F{number}Added{index}", CATEGORY_METHODS))
        for index, target in enumerate(targets)
    ]
    links = [LIBOBJC, *map(filler_path, [number - 1] * bool(number) + earlier)]
    exports = [f"_$s7Filler{number}{index * 7919:x}SomeLongTypeNameV11descriptionSSvg" for index in range(EXPORTS)]
    protocols = {f"F{number}Delegate": methods(f"F{number}Delegate", 6)}
    return Library(filler_path(number), links, classes, categories, protocols, exports=exports)


@functools.cache
def full_cache(rig: Rig) -> tuple[Path, list[tuple[str, int]]]:
    """The cache, and some answers. The app loads a third of its libraries, about as a real UIKit app does."""
    chance, count = random.Random(1), LIBRARIES_PER_IMAGE * rig.images
    imports = imports_of(corpus_file(LARGEST_APP))
    libraries = [imported_library(LIBOBJC, imports.pop(LIBOBJC), [])]
    libraries += [imported_library(path, symbols, [filler_path(count // 3)]) for path, symbols in imports.items()]
    libraries += [filler_library(number, chance) for number in range(count)]
    layout = Layout("arm64", "ios-simulator", slide=2, split=True, padding=CODE_BYTES)
    cache = write_cache(rig.folder / "cache/dyld_shared_cache_arm64", libraries, layout)
    answers = []
    for number in chance.choices(range(count // 3), k=QUESTIONS):
        query = f"-[F{number}Controller7 F{number}Controller7PerformStep1WithOptions:]"
        answers.append((query, cache.addresses[f"Filler{number}", query]))
    return cache.path, answers


def check_answers(rig: Rig, system: Path) -> int:
    answers = full_cache(rig)[1]
    queries = "".join(query + "\n" for query, _ in answers)
    words = "resolve", "--json", "-f", corpus_file(LARGEST_APP), "--base", system, "-"
    return check_output(rig, run(rig.programs / "objcctl", *words, stdin=queries, statuses=(0, 1, 3)), answers)


@functools.cache
def saved_system(rig: Rig) -> tuple[Path, float]:
    """The file, and how long it took to save."""
    cache, path = full_cache(rig)[0], rig.folder / "full.objcsystem"
    return path, timed(lambda: run(rig.programs / "objcctl", "system", cache, "-o", path))


def system_save(rig: Rig) -> Samples:
    path, nanoseconds = saved_system(rig)
    return Samples({"objcd": [nanoseconds]}, check_answers(rig, path))


def system_save_private_mib(rig: Rig) -> Samples:
    """The most anonymous memory that the scanner is seen to have. The cache's own pages are the kernel's to drop."""
    path, most = rig.folder / "measured.objcsystem", 0
    with path.open("wb") as output:
        scanner = subprocess.Popen([rig.programs / "objcd-scan", "--system", full_cache(rig)[0]], stdout=output)
    # An ended process stays in /proc until it is waited for, though without this line.
    while found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{scanner.pid}/status").read_text()):
        most = max(most, int(found[1]))
        time.sleep(0.002)
    if scanner.wait():
        raise Failure(f"objcd-scan exited with {scanner.returncode}")
    checked = check_answers(rig, path)
    os.unlink(path)
    return Samples({"objcd": [most / 1024]}, checked)


def check_with_system(rig: Rig) -> Samples:
    """The first round warms up. The app is sound on this OS, so a missing library or symbol is a wrong answer."""
    samples, app, system = Samples(), corpus_file(LARGEST_APP), saved_system(rig)[0]
    for _ in range(1 + 15):
        for series, base in ("objcd", system), ("peer", "builtin"):
            start = time.perf_counter_ns()
            output = run(rig.programs / "objcctl", "check", app, "--base", base, statuses=(0, 1))
            samples.series[series].append(time.perf_counter_ns() - start)
            wrong = re.search(r".*: error: .*\[missing-(library|symbol)\]", output)
            if wrong:
                raise Failure(f"wrong answer from objcctl: {wrong[0]}")
    return Samples({name: values[1:] for name, values in samples.series.items()}, check_answers(rig, system))
