"""The command tree. Modules in `commands` add to it, and import what they need only when they run."""

import typer


def _group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )


app = _group("Lanes, taxiway lines and steering from one camera.")
sim = _group("Render roads and airfields, with exact truth.")
train = _group("Train a network.")
evaluate = _group("Score a pipeline on a dataset, on rendered scenes or on a bag.")

app.add_typer(sim, name="sim")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="eval")
