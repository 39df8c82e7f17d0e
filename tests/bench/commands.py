"""The rows that time whole commands, from process start to exit."""

import json
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from rig import Failure, Rig, Samples, Skipped, run

TESTS = Path(__file__).resolve().parent.parent
INSTABUG = "instabug-reactnative/ios/Instabug.framework/Instabug"
LARGEST_APP = "detox/Detox-ios-xcuitest.tbz/Products/Release-iphonesimulator/DetoxXCUITestRunner-Runner.app"
OBJDUMP = ("llvm-objdump-19", "--macho", "--objc-meta-data")
FIRST_ADDRESS = 0x4000  # of the model's methods

Answers = list[tuple[str, int]]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter_ns()
    work()
    return time.perf_counter_ns() - start


def corpus_file(name: str) -> Path:
    path = Path(os.environ.get("OBJCD_CORPUS", Path.home() / ".cache/objcd-conformance/corpus"), name)
    if not path.exists():
        raise Skipped(f"the conformance corpus has no {path}")
    return path


def read_answers(rig: Rig, name: str, slide: int = 0) -> Answers:
    lines = (line.split("\t") for line in (rig.folder / name).read_text().splitlines())
    return [(query, int(address) + slide) for address, query in lines]


def check_output(rig: Rig, output: str, answers: Answers) -> int:
    """Compares what `resolve --json` printed with the answers, and says how many they are."""
    rows = [json.loads(line) for line in output.splitlines()]
    for row, (query, address) in zip(rows, answers, strict=True):
        if row["address"] != hex(address + rig.spoil):
            raise Failure(f"wrong answer from objcctl: {query} gave {row['address']}, not {address + rig.spoil:#x}")
    return len(rows)


def ask(rig: Rig, world: str, answers: Answers) -> str:
    queries = "".join(query + "\n" for query, _ in answers)
    return rig.objcctl(world, "resolve", "--json", "-", stdin=queries, statuses=(0, 1, 3))


def register_beside_objdump(rig: Rig, path: Path, answers: Answers, rounds: int, *options: str) -> Samples:
    """The world is dropped after each round, so the store has to write the image anew. The first round warms up."""
    samples = Samples()
    for _ in range(1 + rounds):
        samples.series["objcd"].append(timed(lambda: rig.objcctl("new", "register", *options, path)))
        if len(samples.series["objcd"]) in (1, 1 + rounds):
            samples.checked += check_output(rig, ask(rig, "new", answers), answers)
        rig.objcctl("new", "drop")
        rig.objcctl("default", "drop")  # changes nothing, but waits for the store's tidying, which would slow the peer
        samples.series["peer"].append(timed(lambda: run(*OBJDUMP, *options, path, keep_output=False)))
    return Samples({name: values[1:] for name, values in samples.series.items()}, samples.checked)


def register(rig: Rig) -> Samples:
    rig.prepare("write_linked")
    source, unlinked, image = (rig.folder / name for name in ("linked.s", "linked.o", "Linked.dylib"))
    run("clang-19", "-target", "arm64-apple-ios15.0", "-c", source, "-o", unlinked)
    target = "-dylib -arch arm64 -platform_version ios 15.0 15.0 -no_fixup_chains".split()
    run("ld64.lld-19", *target, unlinked, TESTS / "fixtures/sdk/libobjc.tbd", "-o", image)
    symbols = run("llvm-nm-19", "--extern-only", "--defined-only", image)
    [first] = re.findall(r"(\w+) T _first_method", symbols)
    answers = read_answers(rig, "linked.answers", int(first, 16) - FIRST_ADDRESS)
    return register_beside_objdump(rig, image, answers, rounds=7)


def register_real(rig: Rig) -> Samples:
    """The answers are the symbols' addresses, for each method that the symbol table names once."""
    path = corpus_file(INSTABUG)
    symbols = run("llvm-nm-19", "--arch=arm64", "--defined-only", path)
    addresses: dict[str, list[int]] = {}
    for address, cls, selector in re.findall(r"^(\w+) t ([-+]\[\w+)(?:\(\w*\))? (\S+\])$", symbols, re.MULTILINE):
        addresses.setdefault(f"{cls} {selector}", []).append(int(address, 16))
    answers = [(query, found[0]) for query, found in addresses.items() if len(found) == 1]
    return register_beside_objdump(rig, path, answers, 15, "--arch", "arm64")


def full_world_answers(rig: Rig) -> Answers:
    rig.prepare("fill_objcd", "write_answers")
    return read_answers(rig, "full.answers")


def time_answer(rig: Rig, samples: Samples, answer: tuple[str, int], start: int) -> None:
    output = rig.objcctl("full", "resolve", "--json", answer[0])
    samples.series["objcd"].append(time.perf_counter_ns() - start)
    samples.checked += check_output(rig, output, [answer])


def cli_resolve(rig: Rig) -> Samples:
    samples = Samples()
    for answer in full_world_answers(rig)[:51]:
        time_answer(rig, samples, answer, time.perf_counter_ns())
    return samples


def restart(rig: Rig) -> Samples:
    samples, answers = Samples(), full_world_answers(rig)
    for answer in answers[:5]:
        rig.objcd.stop()
        start = time.perf_counter_ns()
        rig.objcd.start()
        time_answer(rig, samples, answer, start)
    samples.checked += check_output(rig, ask(rig, "full", answers), answers)
    return samples


def unregister(rig: Rig) -> Samples:
    samples, answers = Samples(), full_world_answers(rig)
    last = json.loads(rig.objcctl("full", "images", "--json").splitlines()[-1])["image"]
    for _ in range(3):
        samples.series["objcd"].append(timed(lambda: rig.objcctl("full", "unregister", last)))
        rows = [json.loads(line) for line in ask(rig, "full", answers).splitlines()]
        if any(row["image"] == last for row in rows):
            raise Failure(f"wrong answer from objcctl: {last} still answers")
        rig.objcctl("full", "register", rig.folder / "last.pack")
        samples.checked += len(rows) + check_output(rig, ask(rig, "full", answers), answers)
    return samples


def time_check(rig: Rig, samples: Samples, path: Path, findings: str) -> None:
    """The conformance suite says whether the findings are right; here each run must only agree with the first."""
    start = time.perf_counter_ns()
    output = rig.objcctl("default", "check", path, statuses=(0, 1))
    samples.series["objcd"].append(time.perf_counter_ns() - start)
    if output != findings:
        raise Failure("wrong answer from objcctl: two runs of check differ")
    samples.checked += 1


def check_real(rig: Rig) -> Samples:
    samples, path = Samples(), corpus_file(LARGEST_APP)
    findings = rig.objcctl("default", "check", path, statuses=(0, 1))
    for _ in range(9):
        time_check(rig, samples, path, findings)
    return samples


def check_vs_objdump(rig: Rig) -> Samples:
    """The peer is run once, on the same slice of every image that the check reads."""
    samples, path = Samples(), corpus_file(LARGEST_APP)
    images = [json.loads(line) for line in rig.objcctl("default", "images", "--json", "-f", path).splitlines()]
    files = {Path(image["key"]) for image in images}
    files |= {plug_in / plug_in.stem for plug_in in path.glob("PlugIns/*.xctest")}
    peer = [*OBJDUMP, "--arch", images[0]["arch"], *sorted(files)]
    findings = rig.objcctl("default", "check", path, statuses=(0, 1))
    for _ in range(15):
        time_check(rig, samples, path, findings)
        samples.series["peer"].append(timed(lambda: run(*peer, keep_output=False)))
    return samples


def bytes_per_real_method(rig: Rig) -> Samples:
    rig.objcctl("real", "register", corpus_file(LARGEST_APP))
    worlds = [json.loads(line) for line in rig.objcctl("real", "worlds", "--json").splitlines()]
    rig.objcctl("real", "drop")
    return Samples({"objcd": [world["bytes"] / world["methods"] for world in worlds if world["world"] == "real"]})
