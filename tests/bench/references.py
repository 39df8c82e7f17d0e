"""The row that times reading a real library's references from its code."""

import re

from commands import INSTABUG, corpus_file, timed
from rig import Failure, Rig, Samples, run

ROUNDS = 5
DISASSEMBLE = ("llvm-objdump-19", "--macho", "-d", "--arch", "arm64")


def annotated_pairs(listing: str) -> set[tuple[str, str]]:
    """The (method, selector) pairs that llvm-objdump finds. It misses some, so these are only a part of the truth."""
    pairs, function = set(), ""
    for label, selector in re.findall(r'^"?(\S.*?)"?:$|; Objc selector ref: (\S+)$', listing, re.MULTILINE):
        function = label or function
        if selector and function.startswith(("-[", "+[")):
            pairs.add((function, selector))
    return pairs


def refs_real(rig: Rig) -> Samples:
    path = corpus_file(INSTABUG)
    command = (rig.programs / "objcctl", "dump", "refs", "--arch", "arm64", "-f", path)
    rows = [line.split("\t") for line in run(*command).splitlines()]
    found = {(function, name) for kind, name, _, _, function in rows if kind == "selector"}
    expected = annotated_pairs(run(*DISASSEMBLE, path))
    missed = expected - found
    if rig.spoil or not expected or len(missed) > len(expected) / 200:
        raise Failure(f"wrong answer from objcctl: dump refs lacks {len(missed)} of llvm-objdump's {len(expected)}")

    samples = Samples(checked=len(expected))
    for _ in range(ROUNDS):
        samples.series["objcd"].append(timed(lambda: run(*command, keep_output=False)))
        samples.series["peer"].append(timed(lambda: run(*DISASSEMBLE, path, keep_output=False)))
    return samples
