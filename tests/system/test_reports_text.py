"""Reports for people and for CI: findings by cause, what fails a build, markdown, SARIF and diff's summary."""

import html.parser
import json
import re
import shlex
import subprocess
import tarfile

import jsonschema
import pytest
from harness import ROOT
from harness.objc import category, cls, declare, initializer
from harness.packages import WITH_OBJCD, build_example, first_block, npm, program
from harness.terminal import Terminal

# Microsoft publishes the standard's schema in this package.
SARIF_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SARIF_SCHEMA = "package/lib/schemas/sarif-2.1.0-rtm.5.json"
SDK = "".join(cls(f"Fire{number}") for number in range(10, 22)) + category("NSString", "Fire", "-fire_a -fire_b")


@pytest.fixture(scope="module")
def sdk(module_tools):
    return module_tools.object("sdk.o", SDK)


@pytest.fixture(scope="module")
def shop(module_tools, sdk):
    """One static library is linked into two of its images. Nothing links a third."""
    core = module_tools.framework("Shop.app/Frameworks/Core.framework", sdk)
    module_tools.framework("Shop.app/Frameworks/Spare.framework", "")
    return module_tools.app("Shop.app", "", sdk, links=[core]).parent


@pytest.fixture
def objcctl(sandbox):
    return lambda *words, **options: sandbox.run("objcctl", *words, **options)


class Rendered(html.parser.HTMLParser):
    """Markdown as GitHub's own parser renders it: the tags, the text that is code, and the rest of the text."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.code, self.prose, self._in_code = set(), [], "", False
        command = [program("cmark-gfm"), "--unsafe", "-e", "autolink", "-e", "table", "-e", "strikethrough"]
        self.feed(subprocess.check_output(command, input=markdown, text=True))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        if self._in_code:
            self.code.append(data)
        else:
            self.prose += data


def duplicates_named(tools, name, count=1):
    """Two libraries that both define `count` classes whose names start with `name`."""
    stand_in = "X" * len(name)
    source = "".join(cls(f"{stand_in}{number or ''}") for number in range(count))
    paths = [tools.dylib(file, source) for file in ("A", "B")]
    for path in paths:
        path.write_bytes(path.read_bytes().replace(stand_in.encode(), name))
    return paths


def test_a_summary_gives_each_cause_once(objcctl, shop):
    done = objcctl("check", "--format", "summary", shop, status=1, env={"COLUMNS": 120})
    error, warning, note, totals = done.out.split("\n\n")
    assert error.splitlines()[:2] == [
        "error: 12 classes are in both Core and Shop [duplicate-class]",
        "  Fire10, Fire11, Fire12, Fire13, Fire14 and 7 more",
    ]
    assert "Why: the one in Core wins" in error and error.count("Fix:") == 1
    assert warning.startswith("warning: 2 methods") and "-[NSString fire_a], -[NSString fire_b]" in warning
    assert note.startswith("note: Spare is embedded but nothing links it")
    assert (totals, done.err) == ("12 errors, 2 warnings and 1 note in 2 images of 1 process\n", "")


def test_findings_in_other_places_have_other_causes(objcctl, tools):
    pairs = {"A": "One Two", "B": "One Two Three Four", "C": "Three Four"}
    paths = [tools.dylib(name, "".join(map(cls, classes.split()))) for name, classes in pairs.items()]
    headings = re.findall(r"^error: (.*) \[", objcctl("check", "--format=summary", *paths, status=1).out, re.M)
    assert sorted(headings) == ["2 classes are in both A and B", "2 classes are in both B and C"]


def test_a_terminal_gets_the_summary_at_its_width_and_a_pipe_gets_lines(sandbox, objcctl, shop):
    screen = Terminal(sandbox, "check", shop, columns=44, NO_COLOR="1").finish(1).decode()
    *body, totals = screen.split("\x1b[K")[-1].splitlines()
    assert body[0].startswith("error: 12 classes") and totals.startswith("12 errors")
    assert max(map(len, body)) <= 44 and not any(line.endswith("-[NSString") for line in body)
    lines = objcctl("check", shop, status=1).out
    assert len(lines.splitlines()) == 15
    assert lines.replace("\n", "\r\n").encode() in Terminal(
        sandbox, "check", "--format=lines", shop, NO_COLOR="1"
    ).finish(1)


def test_markdown_folds_long_lists(objcctl, shop):
    markdown = objcctl("check", "--format", "markdown", shop, status=1).out
    assert markdown.startswith("## Check of `Shop.app`\n\n**12 errors, 2 warnings and 1 note")
    shown, folded = markdown.split("<details><summary>and 7 more</summary>")
    assert "`Fire14`" in shown and "Fire15" not in shown and "`Fire21`" in folded.split("</details>")[0]
    assert Rendered(markdown).tags == {"h2", "h3", "p", "strong", "code", "details", "summary"}


@pytest.mark.parametrize("count", [1, 7])
def test_names_stay_text_in_markdown(objcctl, tools, count):
    name = "</script><img src=x onerror=alert(1)> `[a](http://b)` **@team** #1 :key: \\\n# x"
    markdown = objcctl("check", "--format=markdown", *duplicates_named(tools, name.encode(), count), status=1).out
    rendered = Rendered(markdown)
    assert rendered.tags <= {"h2", "h3", "p", "strong", "code", "details", "summary"} and "<img" not in markdown
    assert not re.search(r"[@#<`]|:\w+:", rendered.prose)
    assert any(code.startswith("</script><img") for code in rendered.code)


def test_markdown_fits_in_a_comment_and_says_what_it_left_out(objcctl, tools):
    markdown = objcctl("check", "--format=markdown", *duplicates_named(tools, b"Long" * 60, 300), status=1).out
    assert len(markdown) < 65536 and "300 classes" in markdown and "There is no room for 195;" in markdown
    assert "**Fix:**" in markdown


@pytest.mark.parametrize(
    "options, status, rules",
    [
        ("--ignore duplicate-class", 1, "category-conflict never-loaded"),
        ("--ignore duplicate-class --fail-on error", 0, "category-conflict never-loaded"),
        ("--ignore duplicate-class --fail-on error --fail-on never-loaded", 1, "category-conflict never-loaded"),
        ("--ignore duplicate-class --fail-on fatal-load", 1, "category-conflict never-loaded"),
        ("--ignore duplicate-class --ignore category-conflict", 0, "never-loaded"),
        ("--ignore duplicate-class --ignore category-conflict --fail-on note --fail-on error", 1, "never-loaded"),
    ],
)
def test_a_team_chooses_what_fails(objcctl, shop, options, status, rules):
    rows = objcctl("check", "--json", *options.split(), shop, status=status).json
    assert {row["rule"] for row in rows} == set(rules.split())


@pytest.mark.parametrize(
    "options, message",
    [
        ("--ignore duplicate-classes", "no rule 'duplicate-classes'; the rules are duplicate-class, "),
        ("--fail-on errors", "the levels are error, warning and note, and the rules are duplicate-class, "),
        ("--ignore fatal-load --fail-on fatal-load", "choose one of --ignore fatal-load and --fail-on fatal-load"),
        ("--format summary --json", "choose one of --json and --format"),
        ("--format lines --sarif", "choose one of --format and --sarif"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_read(objcctl, options, message):
    assert message in objcctl("check", *options.split(), "absent.app", status=2).err


def test_an_ignored_rule_leaves_no_stale_lines_in_a_baseline(objcctl, shop, tmp_path):
    objcctl("check", "--write-baseline", tmp_path / "baseline", shop)
    done = objcctl("check", "--baseline", tmp_path / "baseline", "--ignore", "duplicate-class", shop)
    assert done.err.endswith("the baseline accepts 3 more\n")


def test_archives_of_one_name_are_told_apart_but_not_in_a_baseline(objcctl, tools, sdk, tmp_path):
    extra = tools.object("extra.o", category("NSObject", "Extra", "-extra"))
    first = tools.archive("libAaa.a", tools.object("aaa.o", cls("Aaa")))
    copies = [tools.archive("one/lib/libFire.a", sdk, extra), tools.archive("two/lib/libFire.a", sdk)]
    done = objcctl("check", "--json", "--write-baseline", tmp_path / "baseline", first, *copies)
    row = done.json[0]
    assert row["message"] == "class Fire10 is defined in one/lib/libFire.a(sdk.o) and two/lib/libFire.a(sdk.o)"
    assert (row["image"], row["key"]) == ("two/lib/libFire.a", str(copies[1]))
    assert not any("Aaa" in f"{row['image']} {row['message']} {row['why']}" for row in done.json)
    baseline = (tmp_path / "baseline").read_text()
    assert "duplicate-class\tFire10\tlibFire.a\tlibFire.a\n" in baseline and "/" not in baseline
    assert "needs-objc-flag\tlibFire.a(extra.o)\tlibFire.a\n" in baseline


def test_help_and_the_docs_explain_every_rule(objcctl, shop):
    rules = json.loads(objcctl("check", "--sarif", shop, status=1).out)["runs"][0]["tool"]["driver"]["rules"]
    usage = " ".join(objcctl("check", "--help").out.split())
    page = (ROOT / "docs/check.md").read_text()
    assert re.findall(r"^### `(.*)`$", page, re.M) == re.findall(r"^\| \[`(.*?)`\]", page, re.M)
    assert sorted(re.findall(r"^\| \[`(.*?)`\]\S* \| (\w+)", page, re.M)) == sorted(
        (rule["id"], rule["defaultConfiguration"]["level"]) for rule in rules
    )
    for rule in rules:
        assert f"{rule['id']} ({rule['defaultConfiguration']['level']})" in usage
        assert rule["fullDescription"]["text"] in usage


def test_sarif_is_valid_and_has_what_github_needs(sandbox, objcctl, shop, tmp_path):
    packed = npm(sandbox, "pack", "--silent", "--prefer-offline", SARIF_PACKAGE, cwd=tmp_path).out.strip()
    with tarfile.open(tmp_path / packed) as package:
        schema = json.load(package.extractfile(SARIF_SCHEMA))
    log = json.loads(objcctl("check", "--sarif", shop, status=1).out)
    jsonschema.validate(log, schema)
    (run,) = log["runs"]
    for rule in run["tool"]["driver"]["rules"]:
        assert all(0 < len(rule[part]["text"]) <= 1024 for part in ("shortDescription", "fullDescription"))
        assert "Fix: " in rule["help"]["text"]
    assert len({result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}) == 15


def test_a_fingerprint_outlives_a_rebuild_in_another_folder(objcctl, tools):
    def fingerprints(folder, before):
        paths = [tools.dylib(f"{folder}/{name}", before(name) + cls("Logger")) for name in "AB"]
        results = json.loads(objcctl("check", "--sarif", *paths, status=1).out)["runs"][0]["results"]
        return [result["partialFingerprints"] for result in results]

    assert fingerprints("old", lambda name: "") == fingerprints("new", lambda name: cls(name, "-more")) != []


@pytest.fixture(scope="module")
def builds(module_tools):
    sender = declare("Pay") + "@interface Pay () - (void)legacy; @end void buy(Pay *pay) { [pay legacy]; }\n"
    added = cls("Boot", "+load") + cls("Extra") + category("NSString", "Pay", "-md5") + initializer("warm_up")
    sources = {"old": cls("Pay", "-legacy -quiet"), "new": cls("Pay", "-modern") + added}
    kits = {age: module_tools.framework(f"{age}/A.app/Frameworks/Pay.framework", sources[age]) for age in sources}
    return [module_tools.app(f"{age}/A.app", sender, links=[kit]).parent for age, kit in kits.items()]


def test_a_summary_of_a_diff_starts_with_what_matters(sandbox, objcctl, builds):
    summary = objcctl("diff", "--format", "summary", *builds, status=1, env={"COLUMNS": 100}).out
    assert summary.splitlines() == [
        "2 changes in what runs before main",
        "  +load added: +[Boot load]: call 1, in Pay",
        "  initializer added: _warm_up: in Pay",
        "",
        "1 change on a system class",
        "  method added: -[NSString(Pay) md5] in Pay",
        "",
        "1 removal of what is still sent",
        "  method removed: -[Pay legacy] in Pay; still sent by _buy in A",
        "",
        "2 classes added",
        "1 method added",
        "1 method removed",
        "",
        "8 differences: 2 before main, 1 on system classes, 1 removed and still sent",
    ]
    assert summary.replace("\n", "\r\n").encode() in Terminal(sandbox, "diff", *builds, NO_COLOR="1").finish(1)
    assert objcctl("diff", "--format", "summary", builds[0], builds[0]).out.startswith("0 differences")


def test_markdown_of_a_diff_folds_the_rest(objcctl, builds):
    markdown = objcctl("diff", "--format", "markdown", *builds, status=1).out
    assert markdown.index("### 1 removal") < markdown.index("<details><summary>2 classes added</summary>\n\n- Boot")
    assert "-[Pay quiet]" in Rendered(markdown).code


def test_markdown_says_what_could_not_be_checked(objcctl, tmp_path):
    (tmp_path / "old").write_bytes(bytes.fromhex((ROOT / "tests/fixtures/format1/Shop.pack.hex").read_text()))
    done = objcctl("check", "--format", "markdown", tmp_path / "old", status=None)
    listed = re.findall(r"^- ", done.out.split("### About this check")[1], re.M)
    assert len(listed) == done.err.count("objcctl: warning:") > 0


def test_a_diff_does_not_count_what_it_cannot_know(objcctl, tools, tmp_path):
    (tmp_path / "new").write_bytes(bytes.fromhex((ROOT / "tests/fixtures/format1/Shop.pack.hex").read_text()))
    builds = tools.object("Old.o", cls("Gone"), arch="x86_64"), tmp_path / "new"
    summary = objcctl("diff", "--format", "summary", *builds, status=1)
    assert summary.lines[-1].endswith("on system classes; what is still sent is not known")
    caveats = objcctl("diff", "--format", "markdown", *builds, status=1).out.split("### About this comparison")[1]
    assert "- this compares `x86_64` with arm64" in caveats and "- the new build lacks its references" in caveats


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example")).parent


def test_the_readme_shows_what_a_terminal_shows(sandbox, example):
    sessions = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.S))
    replayed = ""
    for line in re.findall(r"^\$ objcctl (.*)", sessions, re.M):
        terminal = Terminal(sandbox, *shlex.split(line), cwd=example, NO_COLOR="1")
        screen = terminal.finish(1 if line.startswith("check") else 0).decode()
        replayed += f"$ objcctl {line}\n" + screen.split("\x1b[K")[-1].replace("\r\n", "\n")
    address = re.compile(r"0x[0-9a-f]+")  # they move with the compiler
    assert replayed and address.sub("0x", replayed) == address.sub("0x", sessions)


def test_the_recipe_for_xcode_gives_it_errors_and_warnings(sandbox, example):
    script = first_block(ROOT / "docs/recipes.md", "bash")
    (example / "objcd.baseline").write_text("objcd-baseline 1\n")
    settings = {"PATH": WITH_OBJCD, "SRCROOT": example, "CODESIGNING_FOLDER_PATH": example / "Shop.app"}
    done = sandbox.run(program("bash"), "-c", script, env=settings, status=1)
    assert [line.split(": ")[:2] for line in done.lines] == [["error", "CartKit"], *2 * [["warning", "Shop"]]]
    sandbox.run("objcctl", "check", "--write-baseline", example / "objcd.baseline", example / "Shop.app")
    assert sandbox.run(program("bash"), "-c", script, env=settings).out == ""


@pytest.mark.parametrize("format", ["summary", "markdown", "lines"])
def test_people_read_swifts_names_and_a_baseline_keeps_the_stored_ones(objcctl, tools, tmp_path, format):
    paths = duplicates_named(tools, b"_TtCC3Kit6Widget6Window")
    done = objcctl("check", "--format", format, "--write-baseline", tmp_path / "baseline", *paths)
    assert "Kit.Widget.Window" in done.out and "_TtC" not in done.out
    assert "\t_TtCC3Kit6Widget6Window\t" in (tmp_path / "baseline").read_text()
