"""Fetching from the Hub, and turning its failures into errors that name their cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import BrokenModel, ForeignFolder, InputError, first_line
from syntactic_anomalies.core.folders import PathLike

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
    with explaining_hub_failures("results" if repo_type == "model" else repo_type, repo_id):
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


NEEDS_TRUST = (
    "It needs its own code, which runs only with --trust-remote-code (in Python, "
    "trust_remote_code=True). Read that code before you allow it."
)
_DATASET_CODE = (
    "It needs its own code, which is never run here. If you trust that, load it yourself with "
    "trust_remote_code=True, and pass what you loaded."
)
_NO_NETWORK = "The Hub could not be reached. Check the network."


@contextmanager
def explaining_hub_failures(kind: str, name: str) -> Iterator[None]:
    """Wrap one loading call. The libraries raise many unrelated types for the same few causes."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = _cause(error, kind, name)
        is_broken = kind == "model" and not _is_the_machines_fault(error)
        fault = BrokenModel if is_broken else InputError
        raise fault(f"Could not load the {kind} {name!r}: {cause}") from error


def _is_the_machines_fault(error: Exception) -> bool:
    """The network, access rights, a missing package, or a lack of memory or disk."""
    return bool(
        outage_of(error)
        or status_of(error) in (401, 403)
        or _has_cause(error, "ImportError", "ModuleNotFound", "MemoryError", "PermissionError")
        or re.search("allocate memory|No space left|quota exceeded", str(error))
    )


@contextmanager
def explaining_upload_failures(repo_id: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if status_of(error) in (401, 403):
            advice = f"Log in with a token that may write to {repo_id}: `hf auth login`."
        else:
            said = getattr(error, "server_message", None) or str(error).partition("\n")[2]
            advice = outage_of(error) or said
        raise InputError(
            f"Could not publish {repo_id}: {first_line(error)[:300]}\n{advice}".strip()
        ) from error


def _cause(error: Exception, kind: str, name: str) -> str:
    """What went wrong, with a remedy only where one is known to fit."""
    text, said = str(error), first_line(error)[:300]
    if "trust_remote_code" in text:
        return NEEDS_TRUST if kind == "model" else _DATASET_CODE
    if "does not recognize this architecture" in text:
        return f"{said.partition('. ')[0]}. A newer release of transformers may know it."
    if _has_cause(error, "ImportError", "ModuleNotFoundError"):
        return " ".join(text.split())[:600]  # It names the package, and how to install it.
    if text.startswith(("Config name is missing", "BuilderConfig ")):
        configs = text.partition("[")[2].partition("]")[0].replace("'", "")[:600]
        return f"Name one of its configs, as in {name}:{configs.split(',')[0]}. It has: {configs}."
    if Path(name).exists():
        return f"{said}\nCheck that the folder is complete and undamaged."
    if outage := outage_of(error):
        return f"It is no local path. {outage}"
    if _has_cause(error, "GatedRepoError") or "is a gated dataset" in text:
        return "It is gated. Ask for access on its Hub page, and log in with `hf auth login`."
    if _has_cause(error, "RevisionNotFound"):
        return "The repository has no such branch, tag or commit. Its Hub page lists them."
    is_mirrors_404 = status_of(error) == 404 and not _has_cause(error, "RemoteEntryNotFound")
    if is_mirrors_404 or _has_cause(error, "RepositoryNotFound", "DatasetNotFound", "HFValidation"):
        missing = "repository or revision" if "@" in name else "repository"
        return (
            f"It is no local path, and the Hub shows no such {missing}. Check the spelling of the "
            "Hub id, and if the repository is private, log in with `hf auth login`."
        )
    if status_of(error) in (401, 403):
        return (
            "It is no local path, and the Hub refused access. Check the spelling, and your token "
            f"with `hf auth whoami`.\n{said}"
        )
    return said


def outage_of(error: Exception) -> str | None:
    status = status_of(error) or 0
    if status == 429:
        return (
            "The Hub is limiting your requests (429). Try again in a few minutes. The limit is "
            "higher once you log in with `hf auth login`."
        )
    if status >= 500:
        return f"The Hub has a fault of its own ({status}). Try again later."
    if _has_cause(error, "Offline") or "OfflineModeIsEnabled" in str(error):
        return "HF_HUB_OFFLINE is set, and the cache lacks what is needed. Unset it."
    return _NO_NETWORK if _has_cause(error, "Connect", "Timeout") else None


def status_of(error: Exception) -> int | None:
    responses = (getattr(cause, "response", None) for cause in _causes(error))
    return next(filter(None, (getattr(found, "status_code", None) for found in responses)), None)


def _has_cause(error: Exception, *kinds: str) -> bool:
    return any(kind in type(cause).__name__ for cause in _causes(error) for kind in kinds)


def _causes(error: BaseException) -> list[BaseException]:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes
