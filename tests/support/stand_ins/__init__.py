"""Builds stand-ins for the official images from Debian's packages, so that no image is pulled."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
PROJECT = HERE.parents[2]
DEBIAN_IMAGE = "hubbub-stand-in/debian"
DEBIAN_RELEASE = "bookworm"
DEBIAN_PYTHON = "3.11"
DEBIAN_PACKAGES = "python3,python3-venv,postgresql-15,haproxy"


def build_stand_ins():
    """Build what is missing, and return the variables that make docker-compose.yml use it."""
    inputs = [PROJECT / "constraints.txt", PROJECT / "pyproject.toml", *sorted(HERE.glob("*.*"))]
    recipe = b"".join(path.read_bytes() for path in [*inputs, HERE / "Dockerfile"])
    tag = hashlib.sha256(recipe).hexdigest()[:12]
    images = {name: f"hubbub-stand-in/{name}:{tag}" for name in ("python", "postgres", "haproxy")}
    if not _exist(*images.values()):
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as background:
            context = shutil.copytree(HERE, Path(scratch, "context"))
            wheels = background.submit(_download_wheels, context / "wheels")
            if not _exist(DEBIAN_IMAGE):
                _import_debian(Path(scratch, "root"))
            wheels.result()
            for name, image in images.items():
                run("docker", "build", "--network=none", f"--target={name}", "-t", image, context)
    return {f"{name.upper()}_IMAGE": image for name, image in images.items()}


def _exist(*images):
    return not subprocess.run(["docker", "inspect", *images], capture_output=True).returncode


def _import_debian(root):
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    packages = f"--include={DEBIAN_PACKAGES}"
    archive = root.with_suffix(".tar")
    try:
        run(*as_root, "debootstrap", "--variant=minbase", packages, DEBIAN_RELEASE, root)
        unused = ("./var/cache/apt", "./var/lib/apt", "./usr/share/doc", "./usr/share/locale")
        run(*as_root, "tar", "-cf", archive, "-C", root, *(f"--exclude={u}" for u in unused), ".")
    finally:
        run(*as_root, "rm", "-rf", "--one-file-system", root)
    path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    run("docker", "import", f"--change=ENV PATH={path}", archive, DEBIAN_IMAGE)


def _download_wheels(folder):
    only_wheels = ("--only-binary=:all:", f"--python-version={DEBIAN_PYTHON}")
    wanted = (f"--constraint={PROJECT / 'constraints.txt'}", f"{PROJECT}[all]", "hatchling")
    run(sys.executable, "-m", "pip", "download", *only_wheels, "--dest", folder, *wanted)


def run(*command, env=None):
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout
