"""What one commit to the Hub holds."""

from dataclasses import dataclass
from pathlib import Path

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat


@dataclass(frozen=True)
class Upload:
    repo_type: str
    files: dict[str, Path | bytes]
    """By path in the repository."""
    marker: str
    """The file that shows a repository to hold an earlier upload of this kind."""
    replaceable: str = ""
    """A pattern for the paths that an earlier upload may have left behind."""
    format: FolderFormat | None = None
    """What the marker must be the manifest of."""


def files_named(folder: Path, names: list[str]) -> dict[str, Path | bytes]:
    for name in names:
        # A manifest from someone else must not get other files uploaded.
        if Path(name).is_absolute() or ".." in Path(name).parts or not (folder / name).is_file():
            raise InputError(f"{folder} is incomplete: it has no {name}.")
    return {name: folder / name for name in names}
