"""objcctl export: its tables, in SQLite and as JSON Lines, and the queries of the docs."""

import contextlib
import json
import re
import resource
import shutil
import signal
import sqlite3
import sys

import msgpack
import pytest
from harness import BIN, ROOT, is_sanitized
from harness.objc import cls
from harness.packages import build_example, program
from service import digest


@pytest.fixture(scope="module")
def apps(module_tools):
    """A folder with the example, and an app whose extension has code of its own."""
    build_example(module_tools.folder)
    maps = module_tools.framework("Atlas.app/Frameworks/Maps.framework", cls("Map", "-draw"))
    module_tools.framework("Atlas.app/Frameworks/Spare.framework", cls("Spare"))
    module_tools.app("Atlas.app", "", links=[maps])
    swift = cls("Tile", attributes='objc_runtime_name("_TtC6Widget4Tile")')
    run_paths = ["@executable_path/../../Frameworks"]
    module_tools.app("Atlas.app/PlugIns/Widget.appex", swift + cls("Logger"), links=[maps], rpaths=run_paths)
    return module_tools.folder


@pytest.fixture
def export(sandbox, apps):
    return lambda *words, **options: sandbox.run("objcctl", "export", *words, cwd=apps, **options)


def query(database, statement):
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


def schema(database):
    tables = [name for (name,) in query(database, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {table: [column[1] for column in query(database, f"PRAGMA table_info({table})")] for table in tables}


def test_each_input_is_loaded_alone(export, tmp_path):
    database = tmp_path / "apps.db"
    assert export("Shop.app", "Atlas.app", "Shop.app", "--sqlite", database).out == f"wrote {database}: 2 inputs\n"
    assert query(database, "SELECT * FROM inputs") == [
        ("Shop.app", "Shop.app", "arm64", "ios", 1, None),
        ("Atlas.app", "Atlas.app", "arm64", "ios", 1, None),
    ]
    assert query(database, "SELECT input, image, duplicate FROM classes WHERE name = 'Logger' ORDER BY 2") == [
        ("Shop.app", "Analytics", 0),
        ("Shop.app", "CartKit", 1),
        ("Atlas.app", "Widget", 0),
    ]
    assert query(database, "SELECT image, category, shadowed FROM methods WHERE name = 'total' ORDER BY 1") == [
        ("Analytics", "Tracking", 1),
        ("CartKit", None, 1),
        ("Shop", "Debug", 0),
    ]
    assert query(database, "SELECT function FROM refs WHERE name = 'sharedCart'") == [("-[CheckoutController pay]",)]
    assert query(database, "SELECT input, subject FROM findings WHERE level = 'error'") == [("Shop.app", "Logger")]
    assert query(database, "SELECT position, image FROM loads WHERE name = '+[GiftCart load]'") == [(4, "Shop")]
    assert query(database, "SELECT class, protocol FROM adoptions") == [("Cart", "Priced")]


def test_extensions_and_unlinked_libraries_are_written_once(export, tmp_path):
    export("Atlas.app", "--sqlite", tmp_path / "db")
    assert query(tmp_path / "db", "SELECT name, process, linked FROM images ORDER BY 1") == [
        ("Atlas", "Atlas.app", 1),
        ("Maps", "Atlas.app", 1),
        ("Spare", "Atlas.app", 0),
        ("Widget", "Widget.appex", 1),
    ]
    assert query(tmp_path / "db", "SELECT display_name FROM classes ORDER BY 1") == [
        (name,) for name in ("Logger", "Map", "Spare", "Widget.Tile")
    ]
    assert query(tmp_path / "db", "SELECT image FROM libraries WHERE found_as = 'Maps'") == [("Atlas",), ("Widget",)]


def test_json_lines_hold_the_same_rows(export, tmp_path):
    export("Shop.app", "Atlas.app", "--sqlite", tmp_path / "db")
    export("Shop.app", "Atlas.app", "--jsonl", tmp_path / "tables")
    tables = schema(tmp_path / "db")
    assert sorted(path.name for path in (tmp_path / "tables").iterdir()) == sorted(f"{name}.jsonl" for name in tables)
    for table, columns in tables.items():
        rows = [json.loads(line) for line in (tmp_path / "tables" / f"{table}.jsonl").read_text().splitlines()]
        assert rows and rows == [dict(zip(columns, row)) for row in query(tmp_path / "db", f"SELECT * FROM {table}")]


def test_the_folders_above_the_json_lines_are_made(export, tmp_path):
    export("Shop.app", "--jsonl", f"{tmp_path}/tables//host/")
    assert json.loads((tmp_path / "tables/host/inputs.jsonl").read_text())["name"] == "Shop.app"


def test_a_bad_input_is_reported_and_the_rest_go_on(export, tmp_path):
    (tmp_path / "notes.ipa").write_text("not an app")
    inputs = [tmp_path / "notes.ipa", "Shop.app", "absent.ipa", "Atlas.app"]
    done = export(*inputs, "--sqlite", tmp_path / "db", status=2)
    assert done.out.endswith("2 inputs; 2 more could not be read\n")
    assert re.findall(r"left out (\S+): ", done.err) == [str(inputs[0]), "absent.ipa"]
    assert query(tmp_path / "db", "SELECT error IS NULL FROM inputs") == [(0,), (1,), (0,), (1,)]
    assert query(tmp_path / "db", "SELECT DISTINCT input FROM images") == [("Shop.app",), ("Atlas.app",)]
    export(*inputs, "--jsonl", tmp_path, status=2)
    assert len((tmp_path / "inputs.jsonl").read_text().splitlines()) == 4


def test_an_input_that_fails_half_way_leaves_no_rows(sandbox, export, apps, tmp_path):
    """Only the check reads an image's imports, and it comes after the other tables."""
    sandbox.run("objcctl", "pack", apps / "Shop.app", "-o", tmp_path / "pack")
    pack = msgpack.unpackb((tmp_path / "pack").read_bytes())
    image = msgpack.unpackb(pack["images"][0]["data"])
    image["fact_data"]["imports"] = b"damaged"
    pack["images"][0] = {"digest": digest(msgpack.packb(image)), "data": msgpack.packb(image)}
    (tmp_path / "pack").write_bytes(msgpack.packb(pack))

    assert "is damaged" in export("Atlas.app", tmp_path / "pack", "--sqlite", tmp_path / "db", status=2).err
    assert query(tmp_path / "db", "SELECT DISTINCT input FROM classes") == [("Atlas.app",)]
    export(tmp_path / "pack", "Atlas.app", "--jsonl", tmp_path, status=2)
    assert {json.loads(line)["input"] for line in (tmp_path / "classes.jsonl").read_text().splitlines()} == {
        "Atlas.app"
    }


def test_a_pack_without_references_says_so(export, tmp_path):
    (tmp_path / "old").write_bytes(bytes.fromhex((ROOT / "tests/fixtures/format1/Shop.pack.hex").read_text()))
    assert "has no rows in refs" in export(tmp_path / "old", "--sqlite", tmp_path / "db").err
    assert query(tmp_path / "db", "SELECT has_refs, (SELECT count(*) > 0 FROM classes) FROM inputs") == [(0, 1)]


def test_an_export_replaces_an_earlier_one_and_nothing_else(export, tmp_path):
    database, other, text = tmp_path / "db", tmp_path / "other.db", tmp_path / "notes.txt"
    export("Shop.app", "--sqlite", database)
    query(database, "CREATE VIEW mine AS SELECT input FROM inputs")
    export("Atlas.app", "--sqlite", database)
    assert "no input could be read" in export("absent.ipa", "--sqlite", database, status=2).err
    assert query(database, "SELECT * FROM mine") == [("Atlas.app",)]

    query(other, "CREATE TABLE classes (teacher)")
    text.write_text("Not a database, though long enough to be taken for the start of one.\n" * 9)
    for path in other, text:
        before = path.read_bytes()
        assert "is not an export" in export("Shop.app", "--sqlite", path, status=2).err
        assert path.read_bytes() == before


@pytest.mark.parametrize("option, name", [("--sqlite", "db"), ("--jsonl", "")])
def test_a_write_that_fails_leaves_the_earlier_export(export, tools, tmp_path, option, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    # A row has its input's path, so a long one makes the export large while the scan stays small.
    kit = tools.dylib("Kit", cls("Wide", " ".join(f"-m{number}" for number in range(700))))
    folder = tmp_path / "out"
    folder.mkdir()
    export("Shop.app", option, folder / name)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = export(f"{'/.' * 1000}{kit}", option, folder / name, status=2, preexec_fn=limit_files)
    assert "cannot write" in done.err and {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.skipif(is_sanitized(), reason="a sanitizer keeps what is freed")
def test_memory_does_not_follow_the_number_of_inputs(sandbox, tools, tmp_path):
    kit = tools.dylib("Kit", "".join(cls(f"C{number}", "-a -b -c") for number in range(300)))
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"

    def peak_kib(count):
        paths = [f"{'/.' * number}{kit}" for number in range(count)]
        return int(
            sandbox.run(sys.executable, "-c", script, BIN / "objcctl", "export", *paths, "--jsonl", tmp_path).out
        )

    assert peak_kib(80) < peak_kib(2) + 2048


def test_sqlite_is_loaded_only_for_an_export(sandbox, export, tmp_path):
    trace = {"LD_DEBUG": "files"}
    assert "libsqlite3" not in sandbox.run("objcctl", "--version", env=trace).err
    assert "libsqlite3" in export("Shop.app", "--sqlite", tmp_path / "db", env=trace).err


def test_the_docs_have_the_schema(export, tmp_path):
    export("Shop.app", "--sqlite", tmp_path / "db")
    sections = re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", (ROOT / "docs/export.md").read_text(), re.M | re.S)
    first_cells = {table: " ".join(re.findall(r"^\| (.*?) \|", text, re.M)) for table, text in sections}
    documented = {table: ["input", *re.findall(r"`(\w+)`", cells)] for table, cells in first_cells.items()}
    assert documented == schema(tmp_path / "db")


def recipe(start):
    """The block of SQL in the recipes that starts with these words."""
    (block,) = re.findall(rf"```sql\n(-- {start}.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S)
    return block


def test_each_query_of_the_recipes_finds_something(sandbox, export, tmp_path):
    export("Shop.app", "Atlas.app", "--sqlite", tmp_path / "db")
    for statement in recipe("Which").split("\n\n"):
        assert "Shop.app" in sandbox.run(program("sqlite3"), tmp_path / "db", stdin=statement).out


@pytest.mark.skipif(not shutil.which("duckdb"), reason="needs DuckDB, which conda-forge has as duckdb-cli")
@pytest.mark.parametrize("inputs", [["Shop.app", "Atlas.app"], ["Atlas.app/Frameworks/Spare.framework"]])
def test_duckdb_gives_the_same_answers_even_from_empty_tables(sandbox, export, tmp_path, inputs):
    export(*inputs, "--sqlite", tmp_path / "db")
    for machine, path in enumerate(inputs):
        export(path, "--jsonl", tmp_path / "tables" / str(machine))
    expected = sandbox.run(program("sqlite3"), tmp_path / "db", stdin=recipe("Which")).out
    queries = recipe("Each") + recipe("Which")
    assert sandbox.run(program("duckdb"), "-list", "-noheader", stdin=queries, cwd=tmp_path).out == expected
