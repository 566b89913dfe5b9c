"""Every function, argument, default and option of a release, up to 0.3, still exists."""

import inspect
import json
import re
from operator import attrgetter

import pytest
from support import ROOT

import syntactic_anomalies as sa

RELEASED = json.loads((ROOT / "tests/released_interface.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_a_function_takes_what_it_took(name):
    parameters = inspect.signature(attrgetter(name)(sa)).parameters.values()
    now = {p.name: str(p.replace(annotation=p.empty)) for p in parameters}
    positional, keywords = RELEASED["functions"][name]
    ours = [now[p.name] for p in parameters if p.kind != p.KEYWORD_ONLY]
    # An argument that was required may have become optional.
    assert all(new in (old, f"{old}=None") for new, old in zip(ours, positional, strict=True))
    assert set(keywords) <= set(now.values())


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_takes_what_it_took(command, cli):
    options = re.findall(r"--[a-z-]+", cli(*command.split(), "--help")[1])
    assert set(RELEASED["commands"][command]) <= set(options)


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="skip_line"):
        sa.build(skip_line=1)


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_every_parameter_is_documented(name):
    public = attrgetter(name)(sa)
    text = inspect.getdoc(public) + inspect.getdoc(public.__init__)
    documented = set(re.findall(r"^    (\w+): \S", text, re.M))
    assert documented == inspect.signature(public).parameters.keys() - {"self"}


def test_what_compare_and_load_probe_return_keeps_its_attributes():
    shown = sa.compare("A dog.", "A dogs.", model=lambda texts: [-len(text) for text in texts])
    assert (shown.sentences, shown.preferred) == (["A dog.", "A dogs."], "A dog.")
    assert len(shown.words) == len(shown.surprisals) == 2
    probe = sa.load_probe("english")
    assert probe.model and probe.layer and probe.pooling and probe.dtype
    assert probe.predict([probe.direction]).shape == (1,)
