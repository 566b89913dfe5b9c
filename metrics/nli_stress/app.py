"""The page of a Gradio Space. evaluate's own widget does not work with current Gradio."""

from pathlib import Path

import evaluate
import gradio


def labels(text: str) -> list:
    return [int(word) if word.isdecimal() else word for word in text.replace(",", " ").split()]


def score(predictions: str, references: str, original_predictions: str) -> dict:
    columns = {name: labels(text) for name, text in locals().items()}
    if not columns["original_predictions"]:
        del columns["original_predictions"]
    config = "paired" if "original_predictions" in columns else "default"
    try:
        return evaluate.load(str(Path(__file__).with_name("nli_stress.py")), config).compute(
            **columns
        )
    except ValueError as error:
        raise gradio.Error(str(error)) from error


demo = gradio.Interface(
    score,
    inputs=[
        gradio.Textbox("neutral neutral contradiction", label="Predictions (label names)"),
        gradio.Textbox("entailment neutral contradiction", label="References"),
        gradio.Textbox("", label="Predictions before the edit (optional)"),
    ],
    outputs=gradio.JSON(label="Figures"),
    title="NLI stress",
    flagging_mode="never",
)

if __name__ == "__main__":
    demo.launch()
