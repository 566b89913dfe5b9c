"""The reference page says what the code says, and what it says of the functions holds."""

import inspect
import runpy
from operator import attrgetter
from pathlib import Path

import pytest
from support import ROOT

import syntactic_anomalies as sa

SCRIPT = runpy.run_path(str(ROOT / "docs/make_reference.py"))
COMMANDS = SCRIPT["commands"]()


def test_the_page_is_current():
    assert SCRIPT["PAGE"].read_text(encoding="utf-8") == SCRIPT["page"](), "Run `make reference`."


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_has_help_and_is_a_keyword_with_the_same_default(name):
    keywords = inspect.signature(attrgetter(SCRIPT["function_name"](name))(sa)).parameters
    for option in COMMANDS[name].params:
        assert option.help, option.name
        default = keywords[option.name].default
        if default is not inspect.Parameter.empty:
            assert option.default in (default, [default], Path(str(default))), option.name
