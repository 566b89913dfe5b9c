"""Every function, argument, default and option of the last release still exists."""

import inspect
import json
import re
from operator import attrgetter

import pytest
from support import ROOT

import syntactic_anomalies as sa
from syntactic_anomalies.core.options import declarations
from syntactic_anomalies.runs.options import (
    PreferOptions,
    ProbeOptions,
    StressOptions,
    StressScoreOptions,
)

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


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("probe", ProbeOptions),
        ("prefer", PreferOptions),
        ("stress.run", StressOptions),
        ("stress.score", StressScoreOptions),
    ],
)
def test_a_function_has_the_options_and_defaults_of_its_command(name, options):
    parameters = inspect.signature(attrgetter(name)(sa)).parameters
    for field, declared in declarations(options):
        if declared.typed_as:
            assert parameters[field.name].default in (field.default, inspect.Parameter.empty)
