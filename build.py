#!/usr/bin/env python3
"""Set up a checkout, then serve the playground or test it.

python3 build.py serve [--port N]
python3 build.py test [--quick | PYTEST_ARGUMENT...]
"""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
NODE_MODULES = ROOT / "node_modules"

# For the tests: a second GLSL compiler, a second GL driver, and a second browser with the display
# that it needs for WebGL. Each group is installed alone, since a system may offer only one.
TEST_PACKAGES = (
    ("glslang-tools", "libegl1", "libgl1-mesa-dri"),
    ("firefox-esr", "libgl1", "xauth", "xvfb"),
)
# See tests/conftest.py for which tests stay together.
TWO_AT_A_TIME = ("--numprocesses=2", "--dist=loadgroup")
# A test that hangs fails with its stack, and the others go on.
NO_HANGING = ("-o", "faulthandler_timeout=400", "-o", "faulthandler_exit_on_timeout=true")
# What needs no browser and no slow oracle, and two engines on real shaders.
QUICK_TESTS = (
    *("tests/unit", "tests/docs/test_text.py", "tests/browser/test_trust.py"),
    *(f"--ignore=tests/unit/test_{name}.py" for name in ("against_tfjs", "onnx_nodes", "ops")),
)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def require(*command: str | Path) -> None:
    """Its output is progress, so standard output is left for the server's address."""
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")


def announce(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def tool(name: str) -> str:
    return shutil.which(name) or sys.exit(f"`{name}` is missing: install Node.js 20 or newer.")


def install_once(folder: Path, lock: Path, install: Callable[[], None]) -> None:
    """The stamp is written last, so an interrupted install is done again."""
    stamp = folder / ".installed"
    wanted = hashlib.sha256(lock.read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        announce(f"Installing {lock.name} into {folder.name}")
        stamp.unlink(missing_ok=True)
        install()
        stamp.write_text(wanted)


def install_python_packages() -> None:
    if not (PYTHON.exists() and succeeds(PYTHON, "-c", "import pip.__main__")):
        require(sys.executable, "-m", "venv", "--clear", VENV)
    require(PYTHON, "-m", "pip", "install", "--require-hashes", "-r", "requirements.txt")


def install_node_packages() -> None:
    require(tool("npm"), "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")


def apt_install(*packages: str) -> bool:
    """Install what is missing of these Debian packages, if that needs no password."""
    if not shutil.which("apt-get"):
        return False
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", *packages]
    states = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()
    if states.count("installed") >= len(packages):
        return True
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if as_root and not shutil.which("sudo"):
        return False
    announce(f"Installing {', '.join(packages)} through apt")
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    succeeds(*apt, "update")
    return succeeds(*apt, "install", "-y", "--no-install-recommends", *packages)


def install_chromium() -> None:
    from playground.desktop.driver.chromium import INSTALL_HINT, find_chromium

    if find_chromium() or (apt_install("chromium") and find_chromium()):
        return
    announce("Installing Chromium through Playwright")
    if not succeeds(PYTHON, "-m", "playwright", "install", "chromium"):
        sys.exit(f"The tests need a browser. {INSTALL_HINT}")


def linters() -> dict[str, list[str | Path]]:
    return {
        "ruff check": [PYTHON, "-m", "ruff", "check"],
        "ruff format": [PYTHON, "-m", "ruff", "format", "--check"],
        "import-linter": [PYTHON.with_name("lint-imports")],
        "mypy": [PYTHON, "-m", "mypy"],
        "eslint": [tool("node"), NODE_MODULES / "eslint/bin/eslint.js"],
        "tsc": [tool("node"), NODE_MODULES / "typescript/bin/tsc"],
    }


def complaint_of(command: list[str | Path]) -> str | None:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr if done.returncode else None


def test(arguments: list[str]) -> int:
    install_once(NODE_MODULES, ROOT / "package-lock.json", install_node_packages)
    if arguments in ([], ["--quick"]):
        arguments = [*TWO_AT_A_TIME, *NO_HANGING, *(QUICK_TESTS if arguments else ())]
    # The linters take the core that is idle while packages install and the site is built.
    with ThreadPoolExecutor(1) as thread:
        linting = {name: thread.submit(complaint_of, line) for name, line in linters().items()}
        install_chromium()
        for packages in TEST_PACKAGES:
            if not apt_install(*packages):
                announce(f"Some tests need these packages, or their like: {' '.join(packages)}")
        announce("pytest")
        failed = [] if succeeds(PYTHON, "-m", "pytest", *arguments) else ["pytest"]
    for name, outcome in linting.items():
        announce(name)
        if (complaint := outcome.result()) is not None:
            print(complaint, flush=True)
            failed.append(name)
    announce(f"Failed: {', '.join(failed)}" if failed else "All checks passed")
    return int(bool(failed))


def serve(arguments: list[str]) -> int:
    command = [str(PYTHON), "-m", "playground", "serve", *arguments]
    if os.name == "posix":
        # Become the server, so that a signal to this process stops it.
        os.chdir(ROOT)
        os.execv(PYTHON, command)
    return subprocess.run(command, cwd=ROOT, check=False).returncode


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("The playground needs Python 3.11 or newer.")
    actions = {"serve": serve, "test": test}
    if not arguments or arguments[0] not in actions:
        print(__doc__)
        return 0 if arguments in (["-h"], ["--help"]) else 2
    install_once(VENV, ROOT / "requirements.txt", install_python_packages)
    return actions[arguments[0]](arguments[1:])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
