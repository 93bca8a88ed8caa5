"""A lesson's source: a script cut into cells by `# %%` lines, which the command runs and a notebook holds.

A cell may have one tag. `parameters` holds the settings, `figures` gathers the results for `--json` and is left out of
notebooks, and `exercise` cells are in notebooks alone. In those, `# Answer` starts the lines that students do not get.
"""

import ast
import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

COURSE = Path(__file__).parent / "course"

_MARK = re.compile(r'^# %%( \[markdown\])?(?: tags=\["(\w+)"\])?\n', re.MULTILINE)
_ANSWER = re.compile(r"^    # Answer\n(?:\n*    .*\n)+", re.MULTILINE)
_TERMINAL_WIDTH = 80
_HARD_SPACE = "\N{NO-BREAK SPACE}"
_ABOUT_EXERCISES = """## Exercises

Write your answer in place of the dots, and run the cell. `check` tries it and says what, if anything, is wrong.
The exercises need only the first code cell to have been run."""


class Cell(NamedTuple):
    is_prose: bool
    tag: str | None
    text: str
    line: int  # How many lines of the file come before it.


def _uncommented(text: str) -> str:
    return re.sub(r"^# ?", "", text, flags=re.MULTILINE)


def plain(markdown: str) -> str:
    """Prose for a terminal: paragraphs refilled, headings underlined, and indented blocks as they are."""
    blocks = []
    for block in markdown.split("\n\n"):
        # No line is broken inside a formula or a command.
        text = re.sub(r"`(.*?)`", lambda code: code[1].replace(" ", _HARD_SPACE), block).replace("**", "")
        if heading := re.fullmatch(r"(#+) (.*)", text):
            blocks.append(f"{heading[2]}\n{('=' if heading[1] == '#' else '-') * len(heading[2])}")
        elif text.startswith("    "):
            blocks.append(block)
        else:
            items = (re.sub(r"\n *", " ", item) for item in re.split(r"\n(?=- )", text))
            indent = "  " * text.startswith("- ")
            blocks.append("\n".join(textwrap.fill(item, _TERMINAL_WIDTH, subsequent_indent=indent) for item in items))
    return "\n\n".join(blocks).replace(_HARD_SPACE, " ")


class Script:
    def __init__(self, lesson: str) -> None:
        self.path = COURSE / f"{lesson.replace('-', '_')}.py"
        source = self.path.read_text(encoding="utf-8")
        marks, self.cells = list(_MARK.finditer(source)), []
        for mark, end in zip(marks, [*(each.start() for each in marks[1:]), None], strict=True):
            text = source[mark.end() : end].rstrip()
            line = source.count("\n", 0, mark.end())
            self.cells.append(Cell(bool(mark[1]), mark[2], _uncommented(text) if mark[1] else text, line))

    @property
    def defaults(self) -> dict[str, Any]:
        (cell,) = (cell for cell in self.cells if cell.tag == "parameters")
        return {name: ast.literal_eval(value) for name, value in re.findall(r"^(\w+) = (\S+)", cell.text, re.MULTILINE)}

    @property
    def exercises(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.tag == "exercise" and not cell.is_prose]

    def with_settings(self, settings: Mapping[str, Any]) -> Iterator[Cell]:
        """The cells, with these values written into that of the parameters."""

        def assignment(match: re.Match[str]) -> str:
            return f"{match[1]} = {json.dumps(settings[match[1]])}" if match[1] in settings else match[0]

        for cell in self.cells:
            text = re.sub(r"^(\w+) = \S+", assignment, cell.text, flags=re.MULTILINE)
            yield cell._replace(text=text) if cell.tag == "parameters" else cell

    def execute(self, cell: Cell, names: dict[str, Any]) -> None:
        exec(compile("\n" * cell.line + cell.text, self.path, "exec"), names)

    def notebook(self, settings: Mapping[str, Any], answers: bool) -> str:
        """The text of an `.ipynb` file."""
        cells = [cell for cell in self.with_settings(settings) if cell.tag != "figures"]
        cells.insert([cell.tag for cell in cells].index("exercise"), Cell(True, None, _ABOUT_EXERCISES, 0))
        written = []
        for number, cell in enumerate(cells):
            text = cell.text if answers else _ANSWER.sub("    return ...\n", cell.text)
            code: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
            written.append(
                ({"cell_type": "markdown"} if cell.is_prose else code)
                | {"id": f"cell-{number}", "metadata": {"tags": [cell.tag]} if cell.tag else {}}
                | {"source": text.splitlines(keepends=True)}
            )
        metadata = {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
        }
        notebook = {"cells": written, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
