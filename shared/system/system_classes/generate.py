#!/usr/bin/env python3
"""Writes ios.tsv and macos.tsv, the system's public class hierarchy.

The names come from NativeScript's TypeScript declarations, which are generated from
Apple's SDK headers, one file a framework. Needs npm; building objcd does not.
"""

import re
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple


class Source(NamedTuple):
    table: str
    package: str
    licence: str
    folder: str


class Row(NamedTuple):
    name: str
    superclass: str
    framework: str


SOURCES = [
    Source(
        "ios.tsv",
        "@nativescript/types-ios@9.1.2",
        "Apache-2.0",
        "package/lib/ios/objc-x86_64",
    ),
    Source("macos.tsv", "@nativescript/macos-node-api@0.4.0", "MIT", "package/types"),
]
ROOTS = {"NSObject", "NSProxy"}
GENERICS = re.compile(r"<[^<>]*>")
DECLARATION = re.compile(r"^declare class (\w+)(?: extends (\w+))?", re.MULTILINE)


def declared_rows(tarball: Path, folder: str) -> Iterator[Row]:
    with tarfile.open(tarball) as archive:
        for member in sorted(archive, key=lambda entry: entry.name):
            path = Path(member.name)
            file = archive.extractfile(member)
            if file is None or path.parent != Path(folder):
                continue
            framework = path.name.removeprefix("objc!").removesuffix(".d.ts")
            text = GENERICS.sub("", file.read().decode())
            for name, superclass in DECLARATION.findall(text):
                yield Row(name, "" if name in ROOTS else superclass, framework)


def real_classes(declared: Iterator[Row]) -> list[Row]:
    """Keeps what descends from a root class.

    The bindings also declare structs, which extend nothing, and protocols, which
    extend their own NativeObject.
    """
    rows: dict[str, Row] = {}
    for row in declared:
        if row.name in ROOTS or row.superclass not in ("", "NativeObject"):
            rows.setdefault(row.name, row)

    def has_root(name: str) -> bool:
        return name in ROOTS or (name in rows and has_root(rows[name].superclass))

    return sorted(row for row in rows.values() if has_root(row.name))


def write_table(source: Source) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["npm", "pack", "--silent", source.package]
        tarball = subprocess.check_output(command, cwd=folder, text=True).strip()
        rows = real_classes(declared_rows(Path(folder, tarball), source.folder))
    lines = [
        "# class, superclass, framework. Written by generate.py.",
        f"# Names from the npm package {source.package} ({source.licence}).",
        *("\t".join(row) for row in rows),
    ]
    Path(__file__).with_name(source.table).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for each in SOURCES:
        write_table(each)
