"""Turning the Hub's failures into errors that name their cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from syntactic_anomalies.core.errors import InputError, first_line

_NO_NETWORK = "The Hub could not be reached. Check the network."


@contextmanager
def explaining_hub_failures(kind: str, name: str) -> Iterator[None]:
    """Wrap one loading call. The libraries raise many unrelated types for the same few causes."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = _cause(error, name)
        raise InputError(f"Could not load the {kind} {name!r}: {cause}") from error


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


def _cause(error: Exception, name: str) -> str:
    """What went wrong, with a remedy only where one is known to fit."""
    text, said = str(error), first_line(error)[:300]
    if "trust_remote_code" in text:
        return (
            "It needs its own code, which is never run here. If you trust that, load it yourself "
            "with trust_remote_code=True, and pass what you loaded."
        )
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
        return f"{said}\nThe Hub refused access. Check your token with `hf auth whoami`."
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
