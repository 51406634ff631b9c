"""`inkgrade explain`."""

from pathlib import Path
from typing import Annotated

import typer

from inkgrade.cli.model_reports import validate_html_path


def run_explain_command(
    image_path: Annotated[Path, typer.Argument(metavar="IMAGE", help="One character, word or line.")],
    model: Annotated[
        Path, typer.Option("--model", help="A model trained with --arch classical or quad-lstm.")
    ],
    report_path: Annotated[Path | None, typer.Option("-o", "--out", help="An HTML report to write.")] = None,
) -> None:
    """Show a classical model's cluster and nearest examples, or a quad-LSTM model's attention."""
    from inkgrade.training.evaluation.attention import AttentionExplanation
    from inkgrade.training.evaluation.explain import explain
    from inkgrade.training.html_reports import write_html_report

    validate_html_path(report_path)
    explanation = explain(image_path, model=model)
    if isinstance(explanation, AttentionExplanation):
        template, summary = "attention.html", [f"Read as: {explanation.text}"]
        details = [f"  {item.label}  at {item.place:.0%} of the width" for item in explanation.looks]
    else:
        candidates = ", ".join(
            f"{text} ({probability:.1%})" for text, probability in explanation.chances.items()
        )
        template, summary = "explanation.html", [f"Read as: {candidates}"]
        if explanation.cluster is not None:
            members = ", ".join(f"{count:,} of {text}" for text, count in explanation.members.items())
            summary.append(f"Cluster {explanation.cluster} holds: {members}")
        details = ["Nearest training examples:"]
        details += [f"  {item.text}  at {item.distance:.2f}  {item.name}" for item in explanation.nearest]
    print(*summary, *details, sep="\n")
    if report_path:
        write_html_report(
            template, report_path, name=image_path.name, explanation=explanation, summary=summary
        )
