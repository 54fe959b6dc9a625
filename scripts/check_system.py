"""Say in one line why envs/requirements.txt cannot install here, if it cannot; see docs/install.md.

An old Python has to parse this file, so it has no f-strings.
"""

import platform
import sys

PYTHON = 3, 15
SYSTEMS = "Linux with glibc 2.28 or newer on x86-64 or ARM64, or macOS 15 or newer on Apple silicon"


def numbers(version):
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def fault(python, system, release, machine):
    """`release` is that of glibc on Linux, and of the system on macOS."""
    is_linux = (
        system == "Linux" and numbers(release) >= (2, 28) and machine in ("x86_64", "aarch64")
    )
    is_mac = system == "Darwin" and numbers(release) >= (15,) and machine == "arm64"
    if not (is_linux or is_mac):
        kind = {"Darwin": "macOS", "Linux": "Linux with glibc"}.get(system, system)
        found = " ".join([kind, release or "missing", "on", machine])
        return "./run needs " + SYSTEMS + ", not " + found + ". See docs/install.md."
    if numbers(python) != PYTHON:
        return "./run needs Python 3.15, not " + python + ". Name it: PYTHON=python3.15 ./run"
    return None


if __name__ == "__main__":
    library, version = platform.libc_ver()
    release = {"Darwin": platform.mac_ver()[0], "Linux": version if library == "glibc" else ""}
    release = release.get(platform.system(), platform.release())
    sys.exit(fault(platform.python_version(), platform.system(), release, platform.machine()))
