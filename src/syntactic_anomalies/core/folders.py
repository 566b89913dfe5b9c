"""Output folders. Each has a versioned manifest, appears whole, and destroys no earlier one."""

import errno
import glob
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from syntactic_anomalies import __version__
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import ForeignFolder, InputError, first_line
from syntactic_anomalies.core.hashing import file_digest
from syntactic_anomalies.core.options import as_argument

PathLike = str | os.PathLike[str]
REPORT_MANIFEST = "files.json"

_LOCKED: ContextVar[tuple[Path, ...]] = ContextVar("locked", default=())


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
    def writing(
        self, out: Path, manifest: dict[str, Any], *, keep_earlier: bool = True
    ) -> Iterator[Path]:
        """Yield an empty folder that takes the place of `out` once the block ends well.

        `manifest` is written last, so the block may add to it. Files that the user put into an
        earlier folder of ours are carried over, and that folder is kept aside. An identical one
        stays as it is, with what was derived from it.
        Turn `keep_earlier` off only if the new folder is known to hold all that it held.
        """
        self.check_writable(out)
        shown, out = out, out.resolve()
        draft, previous = (out.with_name(f".{out.name}.{stage}") for stage in ("new", "old"))
        with locked(out):
            self.recover(shown)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
                self._write_manifest(draft, manifest)
                if self.holds(out) and self._is_same(out, draft):
                    return
                keep_earlier = keep_earlier and self.holds(out)
                if out.exists():
                    self._carry_over(out, draft)
                    out.rename(previous)
                draft.rename(out)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
                if previous.exists() and not out.exists():
                    previous.rename(out)
            if keep_earlier:
                keep_aside(previous, shown)
            elif previous.exists():
                # Renamed first, so that a half-deleted folder is never taken for a whole one.
                shutil.rmtree(previous.rename(draft), ignore_errors=True)

    def recover(self, out: Path) -> None:
        """Finish a swap of folders during which a process was killed."""
        previous = out.resolve().with_name(f".{out.resolve().name}.old")
        if not previous.exists():
            return
        with locked(out):
            if previous.exists() and out.exists():
                keep_aside(previous, out)
            elif previous.exists():
                previous.rename(out.resolve())

    def remove(self, folder: Path) -> None:
        """Delete a folder of ours, but not the files that the user put into it."""
        if not self.holds(folder):
            return
        for name in [self.manifest, *self._own_files(folder)]:
            (folder / name).unlink(missing_ok=True)
        for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
            with suppress(OSError):  # Only an empty folder can be removed.
                path.rmdir()

    def _is_same(self, old: Path, new: Path) -> bool:
        paths = ((old / name, new / name) for name in _files_in(new))
        return all(a.is_file() and file_digest(a) == file_digest(b) for a, b in paths)

    def _own_files(self, folder: Path) -> set[str]:
        listed = set((self._manifest_in(folder) or {}).get("files", []))
        return {n for n in _files_in(folder) if n in listed or re.fullmatch(self.derived, n)}

    def _manifest_in(self, folder: Path) -> dict[str, Any] | None:
        manifest = manifest_at(folder / self.manifest)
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
        # A report's folder that the user has added to must stay ours, to be written again.
        for inner in (Path(name) for name in ours if name.endswith(f"/{REPORT_MANIFEST}")):
            if (new / inner.parent).exists():
                shutil.copy2(old / inner, new / inner)


def keep_aside(folder: Path, out: Path) -> None:
    """Move `folder`, whose contents no longer belong in `out`, to `OUT.replaced-NUMBER`."""
    out = out.resolve() if out.is_symlink() or out.name in ("", "..") else out
    start = f"{out.name}.replaced-"
    endings = (path.name.removeprefix(start) for path in out.parent.glob(f"{glob.escape(start)}*"))
    number = 1 + max((int(ending) for ending in endings if ending.isdecimal()), default=0)
    kept = folder.rename(out.with_name(f"{start}{number}"))
    progress.tell(
        f"What this replaces is kept in {kept}. To clear all such folders, run "
        f"`rm -r {shlex.quote(as_argument(out.with_name(start)))}*`.",
        always=True,
    )


def is_output_folder(folder: Path) -> bool:
    """Whether any of our commands wrote the folder."""
    return any(manifest_at(folder / name) for name in ("build.json", "run.json", REPORT_MANIFEST))


def manifest_at(path: Path) -> dict[str, Any]:
    """Empty unless the file is a manifest of ours."""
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
    if folder in _LOCKED.get():
        yield
        return
    with explaining_write_failures(named or folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = folder.with_name(f".{folder.name}.lock")
        with FileLock(lock):
            token = _LOCKED.set((*_LOCKED.get(), folder))
            try:
                yield
            finally:
                _LOCKED.reset(token)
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
