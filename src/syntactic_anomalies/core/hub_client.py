"""Fetching from the Hub, and plain messages for what goes wrong with it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.folders import PathLike

HUB_ID = r"\w[\w.-]*/\w[\w.-]*"
_NO_NETWORK = "The Hub could not be reached. Check the network."


def local_folder(source: PathLike, repo_type: str) -> Path:
    """A folder as it is, or a download of the Hub repository with that id."""
    folder = Path(source).expanduser()
    if folder.exists() or not (isinstance(source, str) and re.fullmatch(HUB_ID, source)):
        return folder
    from huggingface_hub import snapshot_download

    with explaining_hub_failures(repo_type, source):
        return Path(snapshot_download(source, repo_type=repo_type))


@contextmanager
def explaining_hub_failures(kind: str, name: str) -> Iterator[None]:
    """Wrap one loading call. The libraries raise many unrelated types for the same few causes."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if Path(name).exists():
            advice = "Check that the folder is complete and undamaged."
        elif _is_network_failure(error):
            advice = f"It is no local path. {_NO_NETWORK}"
        else:
            advice = (
                "It is no local path. Check the spelling of the Hub id, and if the repository is "
                "private or gated, log in with `hf auth login`."
            )
        raise InputError(
            f"Could not load the {kind} {name!r}: {first_line(error)[:300]}\n{advice}"
        ) from error


@contextmanager
def explaining_upload_failures(repo_id: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if _is_network_failure(error):
            advice = _NO_NETWORK
        elif status in (401, 403):
            advice = f"Log in with a token that may write to {repo_id}: `hf auth login`."
        else:
            advice = getattr(error, "server_message", None) or str(error).partition("\n")[2]
        raise InputError(
            f"Could not publish {repo_id}: {first_line(error)[:300]}\n{advice}".strip()
        ) from error


def _is_network_failure(error: BaseException) -> bool:
    causes: list[str] = []
    cause: BaseException | None = error
    while cause is not None and len(causes) < 10:
        causes.append(type(cause).__name__)
        cause = cause.__cause__ or cause.__context__
    return any(sign in cause for cause in causes for sign in ("Connect", "Timeout", "Offline"))
