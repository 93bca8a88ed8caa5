from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdgammon.cli.common import Json, print_json
from tdgammon.errors import SettingError
from tdgammon.lessons import LESSONS, run_lesson, write_notebook
from tdgammon.text import table


def lesson(
    name: Annotated[str | None, Argument(help="A lesson, or all. Leave it out for the list.")] = None,
    out: Annotated[Path, Option(help="The folder for the pictures or the notebook.")] = Path("lessons"),
    rate: Annotated[float | None, Option(help="The learning rate.")] = None,
    seed: Annotated[int | None, Option(help="Fixes the first weights and the data.")] = None,
    task: Annotated[str | None, Option("--task", "--gate", help="The gate or task to learn.")] = None,
    hidden: Annotated[int | None, Option(help="The number of hidden units.")] = None,
    games: Annotated[int | None, Option(help="The number of games to learn from.")] = None,
    lambda_: Annotated[float | None, Option("--lambda", help="How far back TD(λ) spreads credit, 0 to 1.")] = None,
    notebook: Annotated[bool, Option("--notebook", help="Save it as a Jupyter notebook, with exercises.")] = False,
    answers: Annotated[bool, Option("--answers", help="Save the teacher's notebook, with the answers.")] = False,
    json: Json = False,
) -> None:
    """Learn about neural networks, from one neuron to TD-Gammon."""
    if name is None:
        if notebook or answers:
            raise SettingError("say which lesson, or all, as in: tdgammon lesson perceptron --notebook")
        if json:
            print_json(list(LESSONS))
        else:
            print(table(("Lesson", "What it shows"), LESSONS.items(), left=2))
            print(f"\nBegin with: tdgammon lesson {next(iter(LESSONS))}")
        return
    options = {"rate": rate, "seed": seed, "task": task, "hidden": hidden, "games": games, "lambda_": lambda_}
    is_all, results = name.strip().lower() == "all", []
    for each in LESSONS if is_all else [name]:
        if notebook or answers:
            path = write_notebook(each, out, answers, **options)
            results.append({"lesson": path.stem.removesuffix("-answers"), "notebook": str(path)})
            if not json:
                print(f"Notebook: {path}")
        else:
            if results and not json:
                print("\n")
            results.append(run_lesson(each, out, json, **options))
    if json:
        print_json(results if is_all else results[0])
    elif notebook or answers:
        print("To open: jupyter notebook   (if it is missing: pip install notebook)")
