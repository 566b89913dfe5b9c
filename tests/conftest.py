import gc
import os
import tempfile
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from hub_stand_in import TOKEN, StandInHub
from hypothesis import settings
from support import save_tiny_model

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.cli import main
from syntactic_anomalies.core.paths import cache_folder
from syntactic_anomalies.core.remarks import Remarks

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def parser():
    return load_parser()


@pytest.fixture(scope="session")
def shared():
    """Real corpora and reference cases, which their licences keep out of the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real corpora in ../shared, which are not part of the repository")
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_caches(tmp_path_factory):
    """Keep vectors and datasets out of the user's caches. Downloads are still shared."""
    root = tmp_path_factory.mktemp("cache")
    for downloaded in cache_folder("").glob("*"):
        if downloaded.name not in ("vectors", "builds"):
            (root / downloaded.name).symlink_to(downloaded)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYNTACTIC_ANOMALIES_CACHE", str(root))
        yield root


@pytest.fixture
def empty_cache(own_caches, tmp_path, monkeypatch):
    root = tmp_path / "cache"
    root.mkdir()
    (root / "parsers").symlink_to(own_caches / "parsers")
    monkeypatch.setenv("SYNTACTIC_ANOMALIES_CACHE", str(root))
    return root


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """A small build of the bundled sample."""
    return sa.build(max_pairs=200, out=tmp_path_factory.mktemp("data") / "syntactic_anomalies")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives the folder of a random two-layer model of an architecture."""
    root = tmp_path_factory.mktemp("models")

    def folder(architecture="bert"):
        if not (root / architecture).exists():
            save_tiny_model(architecture, root / architecture)
        return str(root / architecture)

    return folder


@pytest.fixture
def hub(monkeypatch, tmp_path):
    import datasets
    import huggingface_hub

    server = StandInHub()
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    # These two clients keep the address that they were made with.
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", server.url)
    monkeypatch.setattr("transformers.utils.hub._hf_api", None)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", server.url)
    files = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
    monkeypatch.setattr(huggingface_hub.constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(datasets.config, "HF_ENDPOINT", server.url)
    dataset_files = server.url + "/datasets/{repo_id}/resolve/{revision}/{path}"
    monkeypatch.setattr(datasets.config, "HUB_DATASETS_URL", dataset_files)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
    # The client waits between its tries.
    monkeypatch.setattr("huggingface_hub.utils._http.time", Mock(wraps=time, sleep=Mock()))
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module", autouse=True)
def libraries_are_not_collected():
    """Each search for cycles would visit every object of the libraries that are loaded by now."""
    gc.freeze()


@pytest.fixture
def quick_collections():
    """Freeing a model collects garbage, which is slow over all that the tests have loaded."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def no_report(monkeypatch):
    """Drawing the report takes most of a small run's time."""
    monkeypatch.setattr("syntactic_anomalies.runs.loop.write_report", lambda *_: None)


@pytest.fixture
def one_thread():
    """For many tiny passes, whose threads would wait on those of the other test process."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def notes():
    """The remarks that are made outside any run."""
    with Remarks() as texts:
        yield texts


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and gives its exit code, stdout and stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


def pytest_configure(config):
    # Before datasets and evaluate are imported, since they read these once.
    scratch = tempfile.TemporaryDirectory()
    config.add_cleanup(scratch.cleanup)
    for name in ("DATASETS", "METRICS", "MODULES"):
        os.environ[f"HF_{name}_CACHE"] = str(Path(scratch.name) / name.lower())
    os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.pop("HF_HUB_DISABLE_PROGRESS_BARS", None)  # Some tests read the progress lines.


@pytest.fixture(scope="session")
def full_run(dataset, tiny_model, tmp_path_factory):
    """Every analysis, on a tiny model and `bow`."""
    out = tmp_path_factory.mktemp("run") / "results"
    options = {"layers": "all", "controls": True, "surprisal": tiny_model("gpt2"), "seeds": 2}
    return sa.probe(tiny_model(), data=dataset, probe="logreg", out=out, **options)
