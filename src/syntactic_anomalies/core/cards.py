"""Filling in the Markdown templates of `hub_cards/`."""

import re
from typing import Any

import jinja2
import yaml

from syntactic_anomalies import __version__
from syntactic_anomalies.core.paths import shipped_folder


def render_card(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped_folder("hub_cards")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = as_text
    environment.filters["hub_code"] = hub_code
    environment.filters["number"] = "{:,}".format
    environment.filters["yaml"] = lambda value: yaml.safe_dump(value, sort_keys=False).strip()
    return environment.get_template(template).render({"package": __version__} | values)


def as_text(value: object) -> str:
    """Escape users' text so that Markdown shows it as written."""
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(str(value).splitlines()))


def hub_code(language: str) -> str:
    """The Hub takes a language's code without its region or script: pt, and not pt-BR."""
    return re.split("[-_]", language)[0].lower()
