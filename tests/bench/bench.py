"""Measures objcd beside its peers. docs/performance.md gives the method.

Exit status: 0 if every answer was right, whether or not the targets hold; otherwise 1.
"""

import argparse
import json
import os
import signal
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import commands
import real_system
import references
from rig import Failure, Rig, Samples, Skipped, run

FULL_SCALE = 1000
NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
COLUMNS = {"name": 24, "value": 9, "spread": 15, "target": 8, "met": 4, "objcd": 9, "beside": 34, "checked": 11}


@dataclass(frozen=True)
class Row:
    """Beside a peer, the value is how many times as fast objcd is, or as slow if the target is an upper limit."""

    name: str
    measure: Callable[[Rig], Samples]
    unit: str = "times"
    peer: str | None = None
    at_least: float | None = None
    at_most: float | None = None


def job(name: str, *needs: str, series: str | None = None) -> Callable[[Rig], Samples]:
    def measure(rig: Rig) -> Samples:
        rig.prepare(*needs)
        samples = rig.job(name, rig.spoil)
        return Samples({"objcd": samples.series[series]}, samples.checked) if series else samples

    return measure


ROWS = [
    Row("handle_hot", job("handle_hot"), peer="GCC libobjc", at_least=1.4),
    Row("string_hot", job("string_hot"), peer="GCC libobjc", at_least=4.5),
    Row("string_random", job("string_random", "fill_objcd", "fill_lmdb"), peer="LMDB", at_least=5),
    Row("batch_random", job("batch_random", "fill_objcd", "fill_lmdb"), peer="LMDB", at_least=12),
    Row("class_walk", job("class_walk"), peer="GCC libobjc", at_least=2),
    Row("address_lookup", job("address_lookup", "fill_objcd"), peer="a sorted array", at_most=3),
    Row("rpc_depth1", job("rpc_depth1", "fill_objcd", "fill_redis"), peer="Redis GET", at_least=1),
    Row("rpc_depth64", job("rpc_depth64", "fill_objcd", "fill_redis"), peer="Redis GET, pipelined", at_least=1.5),
    Row("rpc_many", job("rpc_many", "fill_objcd", "fill_redis"), peer="Redis MGET", at_least=1.3),
    Row("register", commands.register, peer="llvm-objdump", at_least=5),
    Row("register_real", commands.register_real, peer="llvm-objdump", at_least=3),
    Row("refs_real", references.refs_real, peer="llvm-objdump -d", at_least=20),
    Row("check_vs_objdump", commands.check_vs_objdump, peer="llvm-objdump", at_least=2),
    Row("register_late", job("register_late"), peer="an empty world", at_most=1.5),
    Row("growth", job("growth"), peer="a tenth of the world", at_most=12),
    Row("reads_during_write", job("reads_during_write"), peer="objcd idle", at_least=0.8),
    Row("bytes_per_method", job("bytes_per_method", "fill_objcd"), "B", at_most=64),
    Row("reader_private_kib", job("reader_memory", "fill_objcd", series="private"), "KiB", at_most=256),
    Row("reader_page_tables_kib", job("reader_memory", "fill_objcd", series="page_tables"), "KiB"),
    Row("bytes_per_real_method", commands.bytes_per_real_method, "B"),
    Row("cli_resolve", commands.cli_resolve, "ms"),
    Row("check_real", commands.check_real, "ms"),
    Row("restart", commands.restart, "ms"),
    Row("unregister", commands.unregister, "ms"),
    Row("system_save", real_system.system_save, "s", at_most=30),
    Row("system_save_private_mib", real_system.system_save_private_mib, "MiB", at_most=2048),
    Row("check_with_system", real_system.check_with_system, peer="the built-in system", at_most=2),
]


def summarize(row: Row, samples: Samples) -> dict[str, Any]:
    own, details = samples.series["objcd"], dict[str, Any]()
    if row.peer:
        peer = samples.series["peer"]
        values = [a / b if row.at_most else b / a for a, b in zip(own, peer, strict=True)]
        details = {"objcd_ns": statistics.median(own), "peer": row.peer, "peer_ns": statistics.median(peer)}
    else:
        values = [value / NANOSECONDS.get(row.unit, 1) for value in own]
    value = statistics.median(values)
    if row.at_least:
        details |= {"at_least": row.at_least, "met": value >= row.at_least}
    if row.at_most:
        details |= {"at_most": row.at_most, "met": value <= row.at_most}
    spread = {"min": min(values), "max": max(values), "rounds": len(values)}
    return {"name": row.name, "value": value, "unit": row.unit, **spread, **details, "checked": samples.checked}


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def duration(nanoseconds: float) -> str:
    unit = next((unit for unit, size in NANOSECONDS.items() if nanoseconds >= size), "ns")
    return f"{number(nanoseconds / NANOSECONDS[unit])} {unit}"


def table_line(cells: dict[str, str]) -> str:
    """Markdown, so that the table can go into the docs as it is."""
    return "| " + " | ".join(cells.get(column, "").ljust(width) for column, width in COLUMNS.items()) + " |"


def table_row(result: dict[str, Any]) -> str:
    cells = {"name": result["name"], "checked": f"{result['checked']:,}"}
    cells["value"] = number(result["value"]) + ("x" if "peer" in result else f" {result['unit']}")
    if result["rounds"] > 1:
        cells["spread"] = f"{number(result['min'])} to {number(result['max'])}"
    if "met" in result:
        cells["target"] = f">= {result['at_least']}" if "at_least" in result else f"<= {result['at_most']}"
        cells["met"] = "yes" if result["met"] else "NO"
    if "peer" in result:
        cells |= {"objcd": duration(result["objcd_ns"]), "beside": f"{duration(result['peer_ns'])}, {result['peer']}"}
    return table_line(cells)


def parse_arguments() -> argparse.Namespace:
    names = [row.name for row in ROWS]
    parser = argparse.ArgumentParser(prog="dev bench", description=__doc__, epilog="Rows: " + ", ".join(names))
    parser.add_argument("rows", nargs="*", metavar="ROW", help="measure only these")
    parser.add_argument("--json", action="store_true", help="print one object a line")
    parser.add_argument(
        "--images", type=int, default=FULL_SCALE, metavar="N", help="the scale; the targets are for 1000"
    )
    parser.add_argument("--spoil", action="store_true", help="expect wrong answers, to show that they are checked")
    arguments = parser.parse_args()
    for name in set(arguments.rows) - set(names):
        parser.error(f"no row {name}; the rows are {', '.join(names)}")
    if not 10 <= arguments.images <= 10000:
        parser.error("--images must be from 10 to 10000")
    return arguments


def measure_rows(rig: Rig, rows: list[Row], as_json: bool) -> bool:
    if not as_json:
        print(table_line({column: column for column in COLUMNS}))
        print(table_line({column: "-" * width for column, width in COLUMNS.items()}))
    right = True
    for row in rows:
        try:
            result = summarize(row, row.measure(rig))
            print(json.dumps(result) if as_json else table_row(result), flush=True)
        except Skipped as reason:
            print(f"{row.name}: skipped: {reason}", file=sys.stderr)
        except Failure as failure:
            print(f"{row.name}: {failure}", file=sys.stderr)
            right = False
    return right


def main() -> int:
    arguments = parse_arguments()
    programs = Path(os.environ.get("OBJCD_BIN", commands.TESTS.parent / "build/bin")).resolve()
    rows = [row for row in ROWS if row.name in arguments.rows or not arguments.rows]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run("cmake", "--build", programs.parent, "--target", "objcd-bench")
    with tempfile.TemporaryDirectory(prefix="objcd-bench-") as folder:
        with Rig(programs, Path(folder), arguments.images, arguments.spoil) as rig:
            right = measure_rows(rig, rows, arguments.json)
    return 0 if right else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
