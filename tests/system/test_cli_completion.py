"""Completion in bash and zsh: commands, options, and the names of rules, worlds and classes."""

import os
import shlex
import signal
import subprocess

import pytest
from harness import BIN
from harness.objc import cls
from harness.packages import WITH_OBJCD, program

SHARE = BIN.parent / "share"
HOSTILE = "Z$(touch hit)"


@pytest.fixture(scope="module")
def kit(module_tools):
    swift = cls("Widget", attributes='objc_runtime_name("_TtC3Kit6Widget")')
    path = module_tools.dylib("Kit", cls("Cart") + cls("Card") + cls("X" * len(HOSTILE)) + swift)
    path.write_bytes(path.read_bytes().replace(b"X" * len(HOSTILE), HOSTILE.encode()))
    return path


def complete_in_bash(sandbox, *words):
    """What bash offers for the last word."""
    script = 'source "$0"; COMP_WORDS=(objcctl "$@"); COMP_CWORD=$#; compopt() { echo "<files>"; }\n'
    script += '_objcctl objcctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"\n'
    script += 'for offer in "${COMPREPLY[@]}"; do echo "$offer"; done'
    completion = SHARE / "bash-completion/completions/objcctl"
    done = sandbox.run(program("bash"), "-c", script, completion, *words, env={"PATH": WITH_OBJCD}, cwd=sandbox.folder)
    assert done.err == ""
    return done.lines


def test_bash_completes_commands_options_and_values(sandbox):
    commands = [command["command"] for command in sandbox.run("objcctl", "help", "--json").json]
    assert complete_in_bash(sandbox, "") == commands
    assert complete_in_bash(sandbox, "-w", "dump", "reg") == ["register", "register-class"]
    assert complete_in_bash(sandbox, "--world", "=", "dump", "unr") == ["unregister"]
    assert complete_in_bash(sandbox, "register", "--no") == ["--no-deps", "--no-weak-imports"]
    assert complete_in_bash(sandbox, "check", "--format", "") == ["lines", "summary", "markdown"]
    assert complete_in_bash(sandbox, "check", "--ignore", "dup") == ["duplicate-class"]
    assert complete_in_bash(sandbox, "check", "--fail-on", "=", "w") == ["warning"]
    assert complete_in_bash(sandbox, "dump", "c") == ["classes", "conforms"]
    assert (
        complete_in_bash(sandbox, "register", "Kit", "") == complete_in_bash(sandbox, "dump", "-f", "") == ["<files>"]
    )


def test_bash_completes_worlds_and_the_classes_of_the_chosen_one(daemon, objcctl, kit):
    objcctl("register", "-w", "shop", kit)
    assert complete_in_bash(daemon, "images", "-w", "sh") == complete_in_bash(daemon, "-w", "s") == ["shop"]
    assert complete_in_bash(daemon, "class", "Car") == []
    assert complete_in_bash(daemon, "-w", "shop", "class", "Car") == ["Card", "Cart"]
    assert complete_in_bash(daemon, "header", "-f", kit, "Kit.") == ["Kit.Widget"]
    assert complete_in_bash(daemon, "class", "--world", "=", "shop", "_TtC") == ["_TtC3Kit6Widget"]
    assert complete_in_bash(daemon, "add-ivar", "-w", "shop", "Cart", "Car") == []


def test_bash_quotes_a_name_and_never_expands_it(daemon, objcctl, kit):
    objcctl("register", kit)
    (offer,) = complete_in_bash(daemon, "class", "Z")
    assert shlex.split(offer) == [HOSTILE] and not (daemon.folder / "hit").exists()


def test_completion_starts_no_daemon(sandbox):
    assert complete_in_bash(sandbox, "class", "") == complete_in_bash(sandbox, "-w", "") == []
    assert not sandbox.socket.exists()


def test_completion_gives_up_on_a_daemon_that_does_not_answer(daemon):
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        assert complete_in_bash(daemon, "-w", "") == []
    finally:
        os.kill(daemon.pid, signal.SIGCONT)


def test_zsh_completes_commands_options_values_and_names(daemon, objcctl, kit, tmp_path):
    objcctl("register", "-w", "shop", kit)
    typed = {
        "-w dump unr": "-w dump unregister",
        "register --no-d": "register --no-deps",
        "check --ignore dup": "check --ignore duplicate-class",
        "dump --json me": "dump --json methods",
        "register Sh": "register Shop.ipa",
        "images -w sh": "images -w shop",
        "-w shop class Kit.": "-w shop class Kit.Widget",
        "class --world=shop Z": f"class --world=shop {HOSTILE}",
    }
    (tmp_path / "Shop.ipa").touch()
    (tmp_path / "setup").write_text(
        f"fpath=({shlex.quote(str(SHARE / 'zsh/site-functions'))} $fpath); autoload compinit; compinit -uD\n"
        'objcctl() { if [[ $1 == complete ]]; then command objcctl "$@"; else print -r -- $* >> completed; fi }'
    )
    script = 'zmodload zsh/zpty; zpty shell zsh -fi; for line; zpty -w shell "$line"; zpty -r shell'
    lines = ["source ./setup", *(f"objcctl {line}\t" for line in typed), "exit"]
    options = {"cwd": tmp_path, "stdout": subprocess.DEVNULL, "env": {"PATH": WITH_OBJCD}}
    daemon.run(program("zsh"), "-fc", script, "zsh", *lines, status=None, **options)
    assert (tmp_path / "completed").read_text().splitlines() == list(typed.values())
    assert not (tmp_path / "hit").exists()
