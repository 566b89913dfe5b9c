import zipfile

import pytest

from syntactic_anomalies import InputError
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.core import downloads


@pytest.fixture
def wheel(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.whl", "w") as archive:
        archive.writestr("model/model-1.0/config.cfg", "[nlp]")
        archive.writestr("model/model-1.0/vocab/strings.json", "[]")
    return downloads.zip_archive((tmp_path / "model.whl").as_uri())


def test_the_publishers_archive_is_enough_without_conda(wheel, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    sources = [downloads.conda_forge("model"), wheel]
    downloads.fetch(tmp_path / "cache/model", marker="config.cfg", sources=sources)
    assert (tmp_path / "cache/model/vocab/strings.json").read_text() == "[]"


def test_when_every_source_fails_each_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    sources = [downloads.zip_archive((tmp_path / "gone.whl").as_uri()), downloads.conda_forge("x")]
    with pytest.raises(InputError, match=r"gone\.whl.*micromamba"):
        downloads.fetch(tmp_path / "model", marker="config.cfg", sources=sources)
    assert not (tmp_path / "model").exists()


def test_a_missing_parser_points_to_setup():
    with pytest.raises(InputError, match="setup --parser en_core_web_none"):
        load_parser("en_core_web_none")
