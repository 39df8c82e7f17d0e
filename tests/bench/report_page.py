"""usage: python3 tests/bench/report_page.py

Times the page of objcctl report in Chromium, for a generated library of 20,000 classes: how long it takes to open, and
how long each key of a search takes to show its results. It uses the programs in $OBJCD_BIN (default: build/bin).
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from rig import Failure, run

TESTS = Path(__file__).resolve().parent.parent
SCALE = 2000  # at which the generator's linked image has 20,000 classes
ROUNDS = 5

# Each ends once the browser has laid out and painted what the page made.
AFTER_PAINT = (
    "requestAnimationFrame(() => setTimeout(() => arguments[arguments.length - 1](performance.now() - start)))"
)
TIME_OPENING = f"const start = 0; {AFTER_PAINT}"
TIME_TYPING = f"""
    const start = performance.now(), box = document.getElementById("search");
    box.value = arguments[0];
    box.dispatchEvent(new Event("input"));
    {AFTER_PAINT}"""


def build_library(programs: Path, folder: Path) -> Path:
    run("cmake", "--build", programs.parent, "--target", "objcd-bench")
    run(programs.parent / "tests/bin/objcd-bench", "write_linked", folder, str(SCALE))
    run("clang-19", "-target", "arm64-apple-ios15.0", "-c", folder / "linked.s", "-o", folder / "linked.o")
    target = "-dylib -arch arm64 -platform_version ios 15.0 15.0 -no_fixup_chains".split()
    run("ld64.lld-19", *target, folder / "linked.o", TESTS / "fixtures/sdk/libobjc.tbd", "-o", folder / "Large.dylib")
    return folder / "Large.dylib"


def print_times(name: str, milliseconds: list[float]) -> None:
    print(f"{name}: median {statistics.median(milliseconds):.0f} ms, at most {max(milliseconds):.0f} ms")


def measure(browser: Any, page: Path, method: str) -> None:
    openings = []
    for _ in range(ROUNDS):
        browser.open(page)
        openings.append(browser.execute_async_script(TIME_OPENING))
    print(browser.texts(".masthead .lead")[0])
    print_times("opening", openings)

    keys = []
    for query in method.split()[-1].rstrip("]"), method:
        keys += [browser.execute_async_script(TIME_TYPING, query[: end + 1]) for end in range(len(query))]
    if browser.texts(".message h3") != [method]:
        raise Failure(f"wrong answer: a search for {method} did not find it")
    print_times("a key", keys)


def main() -> None:
    sys.path += [str(TESTS / "system"), str(TESTS / "fixtures")]
    from harness import BIN
    from harness.browser import Browser

    with tempfile.TemporaryDirectory(prefix="objcd-bench-") as name, Browser() as browser:
        folder = Path(name)
        library = build_library(BIN, folder)
        start = time.perf_counter()
        written = run(BIN / "objcctl", "report", library, "-o", folder / "page.html")
        print(f"{written.strip()}, in {time.perf_counter() - start:.1f} s")
        method = (folder / "linked.answers").read_text().splitlines()[0].split("\t")[1]
        measure(browser, folder / "page.html", method)


if __name__ == "__main__":
    main()
