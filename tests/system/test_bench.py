"""The benchmark at its smallest: that it prints its rows and checks its answers. No time is asserted."""

import json
import subprocess
from pathlib import Path

RUN = Path(__file__).resolve().parent.parent / "bench/run"
TARGETED = """handle_hot string_hot string_random batch_random class_walk address_lookup rpc_depth1 rpc_depth64
              rpc_many register register_late growth reads_during_write bytes_per_method
              reader_private_kib""".split()
UNTARGETED = ["reader_page_tables_kib", "cli_resolve", "restart", "unregister"]
REAL = ["register_real", "refs_real", "check_vs_objdump", "bytes_per_real_method", "check_real"]
REAL += ["system_save", "system_save_private_mib", "check_with_system"]


def bench(*arguments):
    leaks = f"LSAN_OPTIONS=suppressions={RUN.with_name('lsan.supp')}:print_suppressions=0"
    command = ["env", "OBJCD_CORPUS=/nonexistent", leaks, RUN, "--images", "10", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_every_row_is_printed_or_said_to_be_skipped():
    done = bench("--json")
    assert done.returncode == 0, done.stderr
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["name"] for row in rows] == TARGETED + UNTARGETED
    assert [row["name"] for row in rows if "met" in row] == TARGETED
    assert all(row["min"] <= row["value"] <= row["max"] and row["checked"] > 0 for row in rows)
    assert [line.split(": ")[:2] for line in done.stderr.splitlines()] == [[name, "skipped"] for name in REAL]


def test_a_wrong_answer_fails_every_row():
    done = bench("--json", "--spoil", *TARGETED, *UNTARGETED)
    assert (done.returncode, done.stdout) == (1, "")
    assert [line.split(":")[0] for line in done.stderr.splitlines() if "wrong answer" in line] == TARGETED + UNTARGETED


def test_chosen_rows_make_a_table():
    lines = bench("handle_hot").stdout.splitlines()
    assert [line.split()[1] for line in lines] == ["name", "-" * 24, "handle_hot"]
    assert "GCC libobjc" in lines[2]
