"""The page of a Gradio Space. evaluate's own widget does not work with current Gradio."""

from pathlib import Path

import evaluate
import gradio


def score(predictions: str, references: str) -> dict:
    metric = evaluate.load(str(Path(__file__).with_name("anomaly_detection.py")))
    try:
        return metric.compute(
            predictions=predictions.replace(",", " ").split(),
            references=references.replace(",", " ").split(),
        )
    except ValueError as error:
        raise gradio.Error(str(error)) from error


demo = gradio.Interface(
    score,
    inputs=[
        gradio.Textbox("1 0 1 1", label="Predictions (1 is perturbed)"),
        gradio.Textbox("1 0 0 1", label="References"),
    ],
    outputs=gradio.JSON(label="Figures"),
    title="Anomaly detection",
    flagging_mode="never",
)

if __name__ == "__main__":
    demo.launch()
