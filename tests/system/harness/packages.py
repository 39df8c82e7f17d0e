"""What the tests of the Python and Node packages, and of installing, have in common."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import sys

import pytest

from .programs import BIN, ROOT, Daemon

PYTHON_PACKAGE, NODE_PACKAGE = ROOT / "libclient" / "python", ROOT / "libclient" / "node"
WITH_OBJCD = f"{BIN}:{os.environ['PATH']}"
NOBODY = 65534

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")


def program(name):
    """The full path of one of the system's, as Sandbox.run() takes it."""
    return shutil.which(name) or pytest.fail(f"{name} is not installed; ./dev packages test installs it")


def build_example(folder):
    subprocess.run([sys.executable, ROOT / "tests" / "example" / "build.py", folder], check=True)
    return folder / "Shop.app"


def first_block(page, language):
    return re.search(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)[1]


def npm(sandbox, *arguments, env=None, **options):
    """With the user's own settings and cache, which say where packages come from."""
    env = {"HOME": os.environ.get("HOME"), "npm_config_update_notifier": "false", **(env or {})}
    return sandbox.run(program("npm"), *arguments, env=env, **options)


def install_node_modules(sandbox):
    with open(NODE_PACKAGE / "package.json") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # against the other test workers
        if not (NODE_PACKAGE / "node_modules" / ".package-lock.json").exists():
            npm(sandbox, "install", "--no-audit", "--no-fund", cwd=NODE_PACKAGE)


@contextlib.contextmanager
def another_users_daemon():
    """As the system service is. It runs from a copy, since that user may not be able to reach the build."""
    options = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    with contextlib.closing(Daemon(**options)) as daemon:
        os.chown(daemon.folder, NOBODY, NOBODY)
        daemon._options["executable"] = shutil.copy(BIN / "objcd", daemon.folder)
        yield daemon.start()
