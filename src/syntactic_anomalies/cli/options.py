"""Options that several commands share."""

from collections.abc import Callable, Collection
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from syntactic_anomalies.core.options import Function, takes_read_options

Out = Annotated[Path, Option(help="The folder to write. An earlier one of ours is replaced.")]
Data = Annotated[str, Option(help="A folder that `build` or `import-pairs` wrote, or its Hub id.")]
Seed = Annotated[int, Option(help="Decides every random choice.")]
Parser = Annotated[str, Option(help="A spaCy pipeline's name or folder.")]
Dtype = Annotated[
    str, Option(help="auto (bfloat16 where the hardware has it), float32, bfloat16 or float16.")
]
Split = Annotated[
    list[str] | None, Option(help="A Hub dataset's split to read. Repeatable. Default: all.")
]


Checkpoints = Annotated[
    list[str] | None,
    Option(
        help="Follow a model through training: a Trainer's output folder, or a pattern over a Hub "
        "model's revisions, as in 'EleutherAI/pythia-70m@step*'. Repeatable."
    ),
]
MODEL_NAME_HELP = "A Hub id may end in @REVISION, and any model may start with LABEL=."


def reads_files(*, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Give a command the reading options, which it receives as `**reading`."""

    def annotate(option: Field) -> Any:
        shown = option.default is not None
        return Annotated[option.type, Option(help=option.metadata["help"], show_default=shown)]

    return takes_read_options(without=without, annotate=annotate)
