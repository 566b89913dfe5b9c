"""What a generative model is asked, and the answers that stand for each label."""

import re
from pathlib import Path

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text_blocks import read_text
from syntactic_anomalies.models.likelihood.labels import PLACEHOLDER
from syntactic_anomalies.scoring.nli import LABELS, NOT_ENTAILMENT, possible_answers
from syntactic_anomalies.stress.labels import Naming

DEFAULT_PROMPT = """\
Premise: {premise}
Hypothesis: {hypothesis}
Does the premise imply that the hypothesis is true? Answer yes, no or maybe.
Answer:"""

# Each is in the order of the labels.
_USUAL_ANSWERS = (("yes", "maybe", "no"), LABELS, ("true", "neither", "false"))


def read_prompt(file: PathLike, encoding: str) -> str:
    path = Path(file).expanduser()
    if PLACEHOLDER.search(str(file)):
        raise InputError("--prompt takes a file. Save the prompt in one, and give its path.")
    prompt = read_text(path, path.name, encoding).strip()
    if missing := {"premise", "hypothesis"} - set(PLACEHOLDER.findall(prompt)):
        lacks = " and ".join(f"{{{name}}}" for name in sorted(missing, reverse=True))
        raise InputError(f"The prompt in {path} lacks {lacks}. Write that where the text goes.")
    return prompt


def answers_to(prompt: str, naming: Naming) -> dict[str, int]:
    """The label of each answer: the words of --labels, or else those that the prompt offers."""
    words = set(re.findall(r"\w+", prompt.casefold()))
    # Numbers in --labels are a classifier's outputs, unless the prompt offers them.
    answers = {word: label for word, label in naming.items() if not word.isdigit() or word in words}
    if answers:
        labels = set(answers.values())
        if labels != set(possible_answers(NOT_ENTAILMENT in labels)):
            raise InputError(
                "For a generative model, --labels must give each label an answer, as in "
                "yes=entailment,maybe=neutral,no=contradiction or yes=entailment,no=not_entailment."
            )
    else:
        offered = [usual for usual in _USUAL_ANSWERS if words.issuperset(usual)]
        if len(offered) > 1:
            raise InputError(
                f"The prompt names both {', '.join(offered[0])} and {', '.join(offered[1])}. Say "
                "which are its answers, as in "
                "--labels yes=entailment,maybe=neutral,no=contradiction."
            )
        if not offered:
            raise InputError(
                "The prompt does not offer yes, maybe and no, so it is not known which answers to "
                "score. Name them, as in --labels true=entailment,false=not_entailment."
            )
        answers = {word: label for label, word in enumerate(offered[0])}
        if naming:
            remark("The numbers in --labels do not apply to a generative model.")
    text = prompt.casefold()
    if absent := [a for a in answers if not re.search(rf"(?<!\w){re.escape(a)}(?!\w)", text)]:
        remark(
            f"Generative models were scored on the answers {', '.join(answers)}, but the prompt "
            f"does not offer {', '.join(absent)}. Make --prompt and --labels agree."
        )
    return answers
