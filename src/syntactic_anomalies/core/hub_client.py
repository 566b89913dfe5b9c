"""Fetching files and folders from the Hub."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import ForeignFolder
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hub_errors import explaining_hub_failures, outage_of, status_of

HUB_ID = r"\w[\w.-]*/\w[\w.-]*"
MODEL_CONFIGS = ("config.json", "modules.json", "adapter_config.json")
"""A folder or repository with a model has at least one of these."""

# `publish` puts one of these in each repository.
_MANIFESTS = {"dataset": "build.json", "model": "run.json"}


def local_folder(source: PathLike, repo_type: str, *, whole: bool = True) -> Path:
    """A folder as it is, or a download of the repository that `publish` made under that id.

    The manifest comes first, so that a wrong id costs no large download. Without `whole`, only
    the manifest comes, and `local_file` fetches the rest.
    """
    if not _is_hub_id(source):
        return Path(source).expanduser()
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    repo_id, manifest = str(source), _MANIFESTS[repo_type]
    with explaining_hub_failures(repo_type, repo_id):
        try:
            folder = Path(hf_hub_download(repo_id, manifest, repo_type=repo_type)).parent
        except RemoteEntryNotFoundError as error:
            raise ForeignFolder(
                f"The {repo_type} {repo_id} on the Hub has no {manifest}. Expected a repository "
                "that `syntactic-anomalies publish` made."
            ) from error
        if whole:
            snapshot_download(repo_id, repo_type=repo_type, revision=folder.name)
    return folder


def local_file(source: PathLike, repo_type: str, folder: Path, name: str) -> Path:
    """A file of the `folder` that `local_folder` gave. A download's folder is named by commit."""
    if _is_hub_id(source):
        from huggingface_hub import hf_hub_download

        with explaining_hub_failures(repo_type, str(source)):
            hf_hub_download(str(source), name, repo_type=repo_type, revision=folder.name)
    return folder / name


def optional_model_file(source: str, name: str, **hub_options: Any) -> Path | None:
    """None if the model has no such file. transformers says so too when the Hub is only busy."""
    if Path(source).is_dir():
        return Path(source, name) if Path(source, name).is_file() else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    try:
        return Path(hf_hub_download(source, name, **hub_options))
    except RemoteEntryNotFoundError:
        return None
    except LocalEntryNotFoundError as error:
        # The cache records which files are missing. With no Hub to ask, a cached model is whole.
        cached: Any = partial(try_to_load_from_cache, source, **hub_options)
        is_offline = status_of(error) is None and any(map(cached, MODEL_CONFIGS))
        # A mirror's 404 comes as this error too.
        if not outage_of(error) or is_offline or cached(name):
            return None
        raise


def _is_hub_id(source: PathLike) -> bool:
    is_id = isinstance(source, str) and re.fullmatch(HUB_ID, source) is not None
    return is_id and not Path(source).expanduser().exists()
