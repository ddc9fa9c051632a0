"""`convzoo elicit`."""

from pathlib import Path
from typing import Any

import click

from conv_experiments.cli.options import FILE
from conv_experiments.terminal import printable


@click.command()
@click.option(
    "--model",
    required=True,
    metavar="NAME",
    help="A Hugging Face model's name or folder, or its name on the server.",
)
@click.option("--names", required=True, metavar="Q,M", help="The names that agents choose from.")
@click.option("--memory", type=int, default=5, show_default=True, help="Plays that are recalled.")
@click.option("--out", type=FILE, required=True, metavar="FILE.csv", help="The table to write.")
@click.option(
    "--server",
    metavar="URL",
    help="Ask this OpenAI-compatible server, which is sent any key in CONVZOO_API_KEY.",
)
@click.option("--template", type=FILE, metavar="FILE", help="Your own prompt, as a Jinja template.")
@click.option("--prefill", default="", metavar="TEXT", help="Begin each reply with these words.")
@click.option("--revision", metavar="NAME", help="The model's branch, tag or commit on the Hub.")
@click.option("--device", default="cpu", show_default=True, help="Where torch runs the model.")
@click.option(
    "--dtype",
    type=click.Choice(["float32", "bfloat16"]),
    default="float32",
    show_default=True,
    help="The type of its weights.",
)
@click.option("--dry-run", is_flag=True, help="Count the prompts and show one, but ask nothing.")
def elicit(names: str, memory: int, template: Path | None, dry_run: bool, **options: Any) -> None:
    """Ask a language model for a table that the lookup learner plays.

    Answers are saved as they come, and the same command asks only for those that are missing.
    """
    from conv_experiments.elicitation import asking
    from conv_experiments.elicitation.prompts import Prompts

    if dry_run:
        prompts = Prompts(names, memory, template)
        *_, last = prompts
        lines = [f"{asking.described(prompts)}. This is the last:", "", prompts.text(last)]
    else:
        found = asking.elicit(names=names, memory=memory, template=template, **options)
        chances = ", ".join(f"{name} {x:.3f}" for name, x in found.first_choice.items())
        lines = [
            f"Wrote {found.table}. The model, revision, prompt and answers are in {found.answers}.",
            f"Before any play, the chances are {chances}.",
            f"The name listed first had a mean chance of {found.listed_first:.3f}, against "
            f"{1 / len(found.first_choice):.3f} if order didn't matter.",
            f"The order moved a name's chance by {found.order_effect:.3f} on average, and by "
            f"{found.largest_order_effect:.3f} at most.",
            f"A reply began with one of the names with a mean probability of {found.on_names:.3g}."
            + " The table rests on unlikely replies: try --prefill." * (found.on_names < 0.5),
        ]
    click.echo(printable("\n".join(lines), keep="\n"))
