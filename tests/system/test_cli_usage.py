"""objcctl's command line, and what describes it: --help and the manual pages."""

import os
import re
import shlex
import subprocess
import sys
import zipfile

import pytest
from harness import BIN, ROOT, Sandbox

SHARE = BIN.parent / "share"


@pytest.fixture(scope="module")
def commands():
    sandbox = Sandbox()
    try:
        return sandbox.run("objcctl", "help", "--json").json
    finally:
        sandbox.close()


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """A folder with Shop.app and Shop.ipa."""
    folder = tmp_path_factory.mktemp("example")
    subprocess.run([sys.executable, ROOT / "tests/example/build.py", folder], check=True, stdout=subprocess.DEVNULL)
    with zipfile.ZipFile(folder / "Shop.ipa", "w") as archive:
        for path in (folder / "Shop.app").rglob("*"):
            archive.write(path, f"Payload/{path.relative_to(folder)}")
    return folder


def manual(name):
    """The page as text on one line. groff warns of bad markup."""
    command = ["groff", "-man", "-Tascii", "-ww", "-rHY=0", "-rLL=1000n", "-P-cbou", SHARE / "man/man1" / name]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return " ".join(done.stdout.split())


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "no command; start with objcctl register PATH"),
        (["reslove"], "no command 'reslove'; did you mean resolve?"),
        (["launch-rockets"], "objcctl --help lists them"),
        (["resolve"], "resolve needs QUERY; see objcctl resolve --help"),
        (["resolve", "-[Cart", "total]"], "a method needs quotes: '-[Cart total]'"),
        (["class", "Cart", "Till"], "class takes no further operand, but got 'Till'"),
        (["class", "--all", "Cart"], "class has no option --all"),
        (["--arch", "arm64", "register", "Kit"], "no option --arch comes before the command"),
        (["images", "-w"], "-w needs a value"),
        (["images", "-w", ""], "--world is empty"),
        (["images", "--json=no"], "--json takes no value"),
        (["images", "--arch", "x86_64"], "--arch tells how to read -f PATH, which was not given"),
        (["pack", "Kit"], "pack needs -o FILE"),
        (["dump", "method"], "TABLE must be one of classes, methods, loads,"),
        (["check", "--format", "html", "Kit"], "--format must be one of lines, summary, markdown, not 'html'"),
        (["decode", "011d8001000083d1"], "WORD must be a number"),
        (["decode", "0x10000000000000000"], "at most 64 bits"),
        (["decode", "1", "--permutation", "1,two"], "each of --permutation must be a number"),
    ],
)
def test_a_bad_command_line_is_explained_without_a_daemon(sandbox, words, message):
    done = sandbox.run("objcctl", *words, status=2)
    assert done.out == "" and message in done.err and done.err.count("\n") == 1
    assert not sandbox.socket.exists()


def test_options_go_anywhere_until_two_dashes(objcctl, tools):
    kit = tools.dylib("--json", "@interface Cart : NSObject @end @implementation Cart - (void)pay {} @end")
    assert objcctl("register", "-w", "shop", "--", "--json", cwd=kit.parent).lines[0] == "added     --json"
    answer = objcctl("--json", "-w", "shop", "resolve", "-[Cart pay]").json
    assert objcctl("resolve", "-[Cart pay]", "--world=shop", "--json").json == answer
    assert objcctl("-wshop", "resolve", "--json", "--", "-[Cart pay]").json == answer


def test_the_version_is_the_daemons(daemon, objcctl):
    assert objcctl("--version").out == f"objcctl {daemon.call('api_info')['version']}\n"


def test_help_has_an_example_of_each_command(sandbox, commands):
    overview = sandbox.run("objcctl", "--help").out
    for command in commands:
        page = sandbox.run("objcctl", command["command"], "--help").out
        assert page == sandbox.run("objcctl", "help", command["command"]).out
        assert command["command"] in shlex.split(command["examples"][0])
        assert f"objcctl {command['examples'][0]}\n" in overview and f"objcctl {command['examples'][0]}\n" in page
        assert all(f"--{option['option']}" in page for option in command["options"])


def test_every_write_of_the_protocol_has_a_command_of_its_name(daemon, commands):
    writes = {method["name"] for method in daemon.call("api_info")["methods"] if method["kind"] == "write"}
    assert "register" in writes and writes <= {command["command"].replace("-", "_") for command in commands}


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_the_examples_work_on_the_example_app(objcctl, commands, example, form):
    """In the order that a user would try them. The questions need other inputs, and have their own tests."""
    examples = {command["command"]: shlex.split(command["examples"][0]) for command in commands}
    order = """register pack report complete resolve class images loads tables dump decode realize future-class
        allocate-class add-ivar add-method add-protocol register-class replace-method exchange-methods dispose-class
        worlds share watch status unregister help"""
    for name in order.split():
        done = objcctl(*examples[name], *form, cwd=example)
        assert done.out and (not form or all(isinstance(record, dict) for record in done.json))


def test_the_docs_show_what_objcctl_prints(daemon, example):
    """But for addresses, which move with the compiler."""
    sessions = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "docs/objcctl.md").read_text(), re.S))
    path = {"PATH": f"{BIN}:{os.environ['PATH']}"}
    replayed = ""
    for line in re.findall(r"^\$ (.*)", sessions, re.M):
        done = daemon.run("/bin/sh", "-c", f"{line} 2>&1", status=None, env=path, cwd=example)
        replayed += f"$ {line}\n{done.out}"
    address = re.compile(r"0x[0-9a-f]+ *")
    assert replayed and address.sub("0x", replayed) == address.sub("0x", sessions)


def test_the_manual_page_has_every_command_option_and_example(commands):
    page = manual("objcctl.1")
    for command in commands:
        assert f"{command['usage']} {' '.join(command['description'].split())}" in page
        assert all(option["help"] in page for option in command["options"])
        assert all(f"$ objcctl {example}" in page for example in command["examples"])


def test_objcds_manual_page_has_the_options_and_limits_of_its_help(daemon):
    page, usage = manual("objcd.1"), daemon.run("objcd", "--help").out
    options = re.compile(r"--[a-z][a-z-]+")
    assert set(options.findall(page)) == set(options.findall(usage))
    limits = [name for name in daemon.call("api_info")["limits"] if re.search(rf"^ +{name}\b", usage, re.M)]
    assert limits and all(f" {name} " in page for name in limits)
