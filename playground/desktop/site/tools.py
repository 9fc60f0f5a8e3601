"""Running pip, npm and Node for the build."""

import shutil
import subprocess
import sys
from pathlib import Path


class BuildError(Exception):
    """The site could not be built. The message says what to do."""


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def pip(*args: str | Path) -> str:
    return _run("pip", [sys.executable, "-m", "pip", *args], cwd=None)


def npm(*args: str | Path, cwd: Path) -> str:
    return _run("npm", [_find("npm"), *args], cwd)


def node(*args: str | Path, cwd: Path) -> str:
    return _run("node", [_find("node"), *args], cwd)


def _find(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise BuildError(f"Building the site needs `{program}`: install Node.js 20 or newer.")
    return path


def _run(name: str, command: list[str | Path], cwd: Path | None) -> str:
    result = subprocess.run(
        command,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode:
        output = (result.stdout + result.stderr).strip()
        raise BuildError(f"{name} failed with status {result.returncode}:\n{output[-3000:]}")
    return result.stdout
