"""Enough of the Hub's HTTP interface, on loopback, to publish and then load by id."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_write"


def as_a_stranger(hub, home, code, *arguments):
    """Run `code` in a new process whose only Hub is the stand-in, and parse what it prints."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    variables |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(home), "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    variables |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    start = "import datasets, json, sys; datasets.config.USE_PARQUET_EXPORT = False\n"
    command = [sys.executable, "-c", start + code, *map(str, arguments)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@dataclass
class Repository:
    private: bool = False
    files: dict = field(default_factory=lambda: {".gitattributes": b"\n"})
    sdk: str | None = None
    branches: dict = field(default_factory=dict)
    """A repository of its own for each branch but main."""
    commits: dict = field(default_factory=dict)

    @classmethod
    def of(cls, folder):
        return cls(files={p.name: p.read_bytes() for p in Path(folder).iterdir() if p.is_file()})

    def at(self, revision):
        """Old commits of main are not kept, so any other commit stands for main."""
        self.commits |= {branch.sha: branch for branch in self.branches.values()}
        found = self.branches.get(revision) or self.commits.get(revision)
        return found or (self if re.fullmatch("main|[0-9a-f]{40}", revision or "main") else None)

    @property
    def sha(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()

    def entry(self, path):
        if path not in self.files:
            return {"type": "directory", "path": path, "oid": "0" * 40}
        oid = hashlib.sha1(self.files[path]).hexdigest()
        return {"type": "file", "path": path, "oid": oid, "size": len(self.files[path])}

    def paths(self):
        return sorted({*self.files, *(path.split("/")[0] for path in self.files)})


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.downloads = []
        self.faults = {}
        """The status and error code for each path that holds the key."""
        self.default_visibility = "public"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        path, self.query = unquote(url.path), parse_qs(url.query)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for part, fault in self.server.faults.items():
            if part in path:
                return self.refuse(*fault)
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            return self.create(json.loads(self.body))
        api = re.fullmatch(r"/api/(\w+)s/([^/]+/[^/]+)(?:/([\w-]+)/?([^/]*)/?(.*))?", path)
        found = api or re.fullmatch(
            r"/(?:(dataset|space)s/)?([^/]+/[^/]+)/(resolve)/([^/]+)/(.*)", path
        )
        repository = found and self.server.repositories.get((found[1] or "model", found[2]))
        if not repository:
            return self.refuse(404, "RepoNotFound")
        if not (repository := repository.at(found[4])):
            return self.refuse(404, "RevisionNotFound")
        self.repo_id = found[2]
        return getattr(self, (found[3] or "revision").replace("-", "_"))(repository, found[5])

    do_HEAD = do_POST = do_GET

    def create(self, asked):
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.refuse(401, "Unauthorized")
        kind, repo_id = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        status = 409 if (kind, repo_id) in self.server.repositories else 200
        if asked.get("sdk") == "gradio":
            return self.refuse(402, "PaymentRequired")
        visibility = asked.get("visibility", self.server.default_visibility)
        new = Repository(private=visibility == "private", sdk=asked.get("sdk"))
        if new.sdk == "static":
            new.files |= {"index.html": b"A sample page", "style.css": b"body {}"}
        self.server.repositories.setdefault((kind, repo_id), new)
        prefix = "" if kind == "model" else f"{kind}s/"
        return self.reply({"url": f"{self.server.url}/{prefix}{repo_id}"}, status)

    def revision(self, repository, _):
        siblings = [{"rfilename": path} for path in repository.files]
        about = {"id": self.repo_id, "sha": repository.sha, "private": repository.private}
        self.reply(about | {"siblings": siblings, "sdk": repository.sdk})

    def refs(self, repository, _):
        branches = [
            {"name": name, "ref": f"refs/heads/{name}", "targetCommit": branch.sha}
            for name, branch in ({"main": repository} | repository.branches).items()
        ]
        self.reply({"branches": branches, "tags": [], "converts": []})

    def preupload(self, repository, _):
        mode = {"uploadMode": "regular", "shouldIgnore": False}
        self.reply({"files": [file | mode for file in json.loads(self.body)["files"]]})

    def commit(self, repository, _):
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                repository.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del repository.files[line["value"]["path"]]
        url = f"{self.server.url}/{self.repo_id}/commit/{repository.sha}"
        self.reply({"commitOid": repository.sha, "commitUrl": url})

    def tree(self, repository, folder):
        if folder and folder not in repository.paths():
            return self.refuse(404, "EntryNotFound")
        prefix = f"{folder}/" if folder else ""
        deep = self.query.get("recursive", ["false"])[0].lower() == "true"
        inside = [path for path in repository.paths() if path.startswith(prefix)]
        return self.reply(
            [repository.entry(p) for p in inside if deep or "/" not in p[len(prefix) :]]
        )

    def paths_info(self, repository, _):
        wanted = parse_qs(self.body.decode())["paths"]
        self.reply([repository.entry(path) for path in wanted if path in repository.paths()])

    def resolve(self, repository, path):
        if path not in repository.files:
            missing = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": repository.sha}
            return self.reply({}, 404, missing)
        if self.command == "GET":
            self.server.downloads.append(path)
        headers = {"ETag": f'"{repository.entry(path)["oid"]}"', "X-Repo-Commit": repository.sha}
        content = repository.files[path]
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, last = int(wanted[1]), min(int(wanted[2] or len(content)), len(content) - 1)
            headers["Content-Range"] = f"bytes {start}-{last}/{len(content)}"
            return self.reply(content[start : last + 1], 206, headers)
        return self.reply(content, headers=headers)

    def refuse(self, status, code):
        self.reply({"error": code}, status, {"X-Error-Code": code})

    def reply(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
