"""A metric as a Space, which carries the scoring code that it imports."""

import html
import re
from pathlib import Path

from huggingface_hub import SpaceCard

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.paths import PACKAGE
from syntactic_anomalies.hub.upload import Upload, files_named

_SCORING_IMPORT = re.compile(r"^from syntactic_anomalies\.scoring\.(\w+) import", re.M)
_CARRIED = "carried_scoring"
_STATIC_PAGE = """\
<!doctype html>
<meta charset="utf-8">
<title>{title}</title>
<pre style="white-space: pre-wrap">{text}</pre>
"""


def metric_space(folder: Path, name: str, sdk: str) -> Upload:
    """evaluate looks for a script named as the Space is, and fetches its relative imports."""
    if "." in name or name in ("app", _CARRIED):
        raise InputError(f"evaluate could not import a metric called {name!r}. Choose another id.")
    script = (folder / f"{folder.name}.py").read_text(encoding="utf-8")
    modules = _SCORING_IMPORT.findall(script)
    if not modules:
        raise InputError(f"{folder} must import from a syntactic_anomalies.scoring file.")
    carried = ((PACKAGE / "scoring" / f"{module}.py").read_bytes() for module in modules)
    app = (folder / "app.py").read_text(encoding="utf-8")
    files = files_named(folder, ["README.md", "requirements.txt"]) | {
        f"{name}.py": _SCORING_IMPORT.sub(f"from .{_CARRIED} import", script).encode(),
        f"{_CARRIED}.py": b"\n\n".join(carried),
        "app.py": app.replace(f'"{folder.name}.py"', f'"{name}.py"').encode(),
    }
    card = SpaceCard((folder / "README.md").read_text(encoding="utf-8"))
    card.data["sdk"], card.data["app_file"] = sdk, "index.html" if sdk == "static" else "app.py"
    page = _STATIC_PAGE.format(title=html.escape(name), text=html.escape(card.text.strip()))
    files |= {"README.md": str(card).encode(), "index.html": page.encode()}
    return Upload("space", files, f"{_CARRIED}.py")
