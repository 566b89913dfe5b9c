"""`publish`: a folder to a Hub repository, in one commit."""

import re
import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token

from syntactic_anomalies import __version__
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hub_client import HUB_ID, explaining_upload_failures
from syntactic_anomalies.hub.contents import Upload, upload_of

_IN_A_NEW_REPOSITORY = {".gitattributes", "README.md"}


def publish(
    folder: PathLike,
    repo_id: str,
    *,
    public: bool = False,
    private: bool = False,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Upload a dataset, a run's probes or a metric to the Hub.

    Returns the `repo_type`, the `url`, whether it is `private`, the `files` uploaded and the
    stale ones `removed`.

    Args:
        folder: A dataset or results folder, or a metric's folder or name.
        repo_id: OWNER/NAME on the Hub.
        public: Make a new repository public, or upload to one that is. A private one stays so.
        private: Upload only to a private repository, which is the default.
        dry_run: List the files, and do not touch the Hub.
    """
    if not re.fullmatch(HUB_ID, repo_id):
        raise InputError(f"A Hub id is OWNER/NAME, not {repo_id!r}.")
    if public and private:
        raise InputError("Pass --public or --private, and not both.")
    upload = upload_of(folder, repo_id)
    plan = {"repo_type": upload.repo_type, "url": None, "files": list(upload.files), "removed": []}
    if dry_run:
        return plan | {"private": not public}
    if get_token() is None:
        raise InputError(
            "Publishing needs a Hub token with write access. Run `hf auth login`, or set HF_TOKEN."
        )
    hub = HfApi()
    with explaining_upload_failures(repo_id):
        is_new = not hub.repo_exists(repo_id, repo_type=upload.repo_type)
        url = hub.create_repo(
            repo_id,
            repo_type=upload.repo_type,
            private=not public,
            space_sdk="static" if upload.repo_type == "space" else None,  # Gradio ones cost money.
            exist_ok=True,
        )
        found: Any = hub.repo_info(repo_id, repo_type=upload.repo_type)
        if getattr(found, "sdk", None) == "gradio":  # Its owner's working page stays.
            upload = upload_of(folder, repo_id, space_sdk="gradio")
        present = {file.rfilename for file in found.siblings or []}
        # A new static Space starts with a sample page.
        others = [] if is_new else sorted(present - _IN_A_NEW_REPOSITORY)
        if others and not (upload.marker in present and _has_same_format(hub, upload, repo_id)):
            raise InputError(
                f"{repo_id} already holds something else, with files such as {others[-1]}, so it "
                "is left alone. Choose another id."
            )
        if not (public or found.private):
            raise InputError(
                f"{repo_id} exists and is public, so nothing was uploaded. To upload to it, pass "
                "--public. Or make it private in its settings, or choose another id."
            )
        unwanted = sorted(present - upload.files.keys())
        stale = [path for path in unwanted if re.fullmatch(upload.replaceable, path)]
        hub.create_commit(
            repo_id,
            [
                *(CommitOperationAdd(path, content) for path, content in upload.files.items()),
                *(CommitOperationDelete(path) for path in stale),
            ],
            repo_type=upload.repo_type,
            commit_message=f"Publish with syntactic-anomalies {__version__}",
            parent_commit=found.sha,
        )
    return plan | {"url": str(url), "private": bool(found.private), "removed": stale}


def _has_same_format(hub: HfApi, upload: Upload, repo_id: str) -> bool:
    if upload.format is None:
        return True
    with tempfile.TemporaryDirectory() as scratch:
        hub.hf_hub_download(repo_id, upload.marker, repo_type=upload.repo_type, local_dir=scratch)
        return upload.format.holds(Path(scratch))
