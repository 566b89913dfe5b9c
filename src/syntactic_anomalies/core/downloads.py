"""Fetching a resource into the cache, from its publisher or else from conda-forge."""

import http.client
import shutil
import subprocess
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.folders import locked

Download = Callable[[Path], None]
"""Puts a resource somewhere below the scratch folder it is given, or raises OSError."""

_CONDA_CLIENTS = ("micromamba", "mamba", "conda")
_TIMEOUT_SECONDS = 30


def zip_archive(url: str) -> Download:
    def download(scratch: Path) -> None:
        archive = scratch / "download.zip"
        try:
            with (
                urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
                archive.open("wb") as file,
            ):
                shutil.copyfileobj(response, file)
            with zipfile.ZipFile(archive) as opened:
                opened.extractall(scratch)
        except (OSError, http.client.HTTPException, zipfile.BadZipFile) as error:
            raise OSError(f"{url}: {first_line(error)}") from error

    return download


def conda_forge(package: str) -> Download:
    def download(scratch: Path) -> None:
        client = next(filter(None, map(shutil.which, _CONDA_CLIENTS)), None)
        if client is None:
            raise OSError(f"conda-forge: none of {', '.join(_CONDA_CLIENTS)} is on PATH")
        options = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
        command = [client, "create", *options, "--prefix", str(scratch / "conda"), package]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise OSError(f"conda-forge: {done.stderr.strip()[-300:]}")

    return download


def fetch(target: Path, *, marker: str, sources: Sequence[Download]) -> None:
    """Make `target` the downloaded folder that holds the file `marker`, unless it is there."""
    with locked(target):
        if target.exists():
            return
        failures = []
        for source in sources:
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                try:
                    source(Path(scratch))
                except OSError as error:
                    failures.append(str(error))
                    continue
                if found := next(Path(scratch).rglob(marker), None):
                    # A copy, because conda links its files to a package cache of its own.
                    shutil.copytree(found.parent, Path(scratch) / "whole").rename(target)
                    return
                failures.append(f"the download holds no {marker}")
    raise InputError(
        f"Could not download {target.name} ({'; '.join(failures)}). "
        f"Check the network, or copy the folder that holds {marker} to {target}."
    )
