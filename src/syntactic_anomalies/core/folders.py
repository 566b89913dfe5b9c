"""Output folders: each has a versioned manifest, and appears whole or not at all."""

import errno
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from syntactic_anomalies import __version__
from syntactic_anomalies.core.errors import ForeignFolder, InputError, first_line
from syntactic_anomalies.core.hashing import file_digest

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class FolderFormat:
    name: str
    version: int
    manifest: str
    command: str
    derived: str = ""
    """A pattern for our files that are added after the manifest, and so are not listed in it."""

    def holds(self, folder: Path) -> bool:
        return self._manifest_in(folder) is not None

    def read_manifest(self, folder: Path) -> dict[str, Any]:
        manifest = self._manifest_in(folder)
        if manifest is None:
            fault = (
                f"has no {self.manifest} of format {self.name}"
                if folder.is_dir()
                else ("is a file" if folder.exists() else "is not there")
            )
            raise ForeignFolder(
                f"{folder} {fault}. Expected the folder that "
                f"`syntactic-anomalies {self.command}` writes."
            )
        if manifest["format_version"] > self.version:
            raise InputError(
                f"{folder} has format version {manifest['format_version']}, and this release "
                f"reads up to {self.version}. Upgrade syntactic-anomalies."
            )
        return manifest

    def check_writable(self, out: Path) -> None:
        """Refuse a place that is not ours. Call it before the long work, too."""
        if Path.cwd().is_relative_to(out.resolve()):
            raise InputError(f"--out {out} holds the working directory. Name a folder of its own.")
        if os.path.ismount(out.resolve()):
            raise InputError(
                f"--out {out} is a mount point, which cannot be swapped. Name a folder in it."
            )
        if self.holds(out):
            self.read_manifest(out)
        elif out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(
                f"{out} exists and was not written by `syntactic-anomalies {self.command}`, "
                "so it is left alone. Choose another --out."
            )
        parent = next(folder for folder in out.resolve().parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise InputError(f"Cannot write in {parent}. Choose another --out.")

    @contextmanager
    def writing(self, out: Path, manifest: dict[str, Any]) -> Iterator[Path]:
        """Yield an empty folder that takes the place of `out` once the block ends well.

        `manifest` is written last, so the block may add to it. Files that the user put into an
        earlier folder of ours are carried over.
        """
        self.check_writable(out)
        out = out.resolve()
        draft, previous = (out.with_name(f".{out.name}.{stage}") for stage in ("new", "old"))
        with locked(out):
            if previous.exists() and not out.exists():
                previous.rename(out)  # A run was killed between the two renames below.
            for leftover in (draft, previous):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
                self._write_manifest(draft, manifest)
                if out.exists():
                    self._carry_over(out, draft)
                    out.rename(previous)
                draft.rename(out)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(previous, ignore_errors=True)

    def remove(self, folder: Path) -> None:
        """Delete a folder of ours, but not the files that the user put into it."""
        if not self.holds(folder):
            return
        for name in [self.manifest, *self._own_files(folder)]:
            (folder / name).unlink(missing_ok=True)
        for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
            with suppress(OSError):  # Only an empty folder can be removed.
                path.rmdir()

    def _own_files(self, folder: Path) -> set[str]:
        listed = set((self._manifest_in(folder) or {}).get("files", []))
        return {n for n in _files_in(folder) if n in listed or re.fullmatch(self.derived, n)}

    def _manifest_in(self, folder: Path) -> dict[str, Any] | None:
        manifest = _read_manifest(folder / self.manifest)
        return manifest if manifest.get("format") == self.name else None

    def _write_manifest(self, folder: Path, manifest: dict[str, Any]) -> None:
        header = {"format": self.name, "format_version": self.version, "package": __version__}
        contents = {"card_sha256": _card_hash(folder), "files": _files_in(folder)}
        text = json.dumps(header | manifest | contents, indent=1)
        (folder / self.manifest).write_text(text + "\n", encoding="utf-8")

    def _carry_over(self, old: Path, new: Path) -> None:
        manifest, ours = self._manifest_in(old) or {}, self._own_files(old)
        if (card := _card_hash(old)) and manifest.get("card_sha256") not in (None, card):
            shutil.copy2(old / "README.md", new / f"README.edited-{card[:8]}.md")
        for folder in old.rglob("*"):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                # A user's .git folder needs its empty folders.
                (new / folder.relative_to(old)).mkdir(parents=True, exist_ok=True)
        for name in _files_in(old):
            if name not in ours and not (new / name).exists():
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(old / name, new / name, follow_symlinks=False)


def is_output_folder(folder: Path) -> bool:
    """Whether any of our commands wrote the folder."""
    return any(_read_manifest(folder / name) for name in ("build.json", "run.json", "files.json"))


def _read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    ours = isinstance(manifest, dict) and {"format", "format_version", "files"} <= manifest.keys()
    return manifest if ours else {}


@contextmanager
def locked(folder: Path, *, named: Path | None = None) -> Iterator[None]:
    """No other process writes `folder` while this block runs. Errors speak of it as `named`."""
    folder = folder.resolve()
    with explaining_write_failures(named or folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = folder.with_name(f".{folder.name}.lock")
        with FileLock(lock):
            try:
                yield
            finally:
                # A process that waits on the deleted file notices, and locks a new one. Windows
                # refuses to delete an open file, but there filelock does it on release.
                with suppress(OSError):
                    lock.unlink()


def _card_hash(folder: Path) -> str | None:
    """Users edit the card, for example to add a licence. A rebuild must keep their version."""
    card = folder / "README.md"
    return file_digest(card) if card.is_file() else None


def _files_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


@contextmanager
def explaining_write_failures(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(
                f"The disk that holds {place} is full. Earlier datasets and results are "
                "untouched. Free some space and run again."
            ) from error
        raise InputError(f"Could not write {place}: {first_line(error)}") from error
