"""Checks each process of some inputs, and makes one report of them by the rules of `objcctl check`."""

from __future__ import annotations

import dataclasses
import typing
from typing import Callable

from .results import Finding, Level, ProcessFinding, Registration, Report

LEVELS = typing.get_args(Level)  # the gravest first
# With no_deps nobody looked for the libraries, so nothing is known of them.
LIBRARY_RULES = ("missing-library", "never-loaded")


def _gravity(finding: Finding) -> int:
    return LEVELS.index(finding.level)


def check_every_process(
    check_process: Callable[[int, int], tuple[Registration, list[Finding]]], no_deps: bool
) -> Report:
    """A finding that several processes share is reported once, at its gravest."""
    checked = [check_process(0, 0)]
    processes, hosts = checked[0][0].processes, checked[0][0].hosts
    checked += map(check_process, range(1, len(processes)), hosts[1:])
    findings: list[ProcessFinding] = []
    latest: dict[tuple[str, ...], tuple[int, int]] = {}  # by identity: its place, and the last process that had it
    for process, (registration, rows) in enumerate(checked):
        own = {image.key for image in registration.images}
        for row in rows:
            if no_deps and row.rule in LIBRARY_RULES:
                continue
            if row.rule == "never-loaded" and row.key not in own:  # what a host embeds is not its plug-in's concern
                continue
            identity = (row.rule, row.subject, *row.files)
            place, last_process = latest.get(identity, (0, process))
            if last_process == process:
                place = len(findings)
                findings.append(ProcessFinding(**vars(row), processes=[], in_main_process=not process))
            elif _gravity(row) < _gravity(findings[place]):
                findings[place] = dataclasses.replace(findings[place], **vars(row))
            findings[place].processes.append(processes[process])
            latest[identity] = place, process
    findings.sort(key=lambda it: (_gravity(it), it.rule, it.subject.encode(errors="surrogateescape")))
    warnings = dict.fromkeys(warning for registration, _ in checked for warning in registration.warnings)
    return Report(findings, processes, list(warnings))
