"""noisybench/ favours no task and no plugin. The order of its parts is import-linter's job: see pyproject.toml."""

import ast
import re

import pytest

from helpers import ROOT
from noisybench.engine.registry import KINDS, Registry
from noisybench.tasks import TASKS

PACKAGE = ROOT / "noisybench"
TASK_NAMES = "|".join(TASKS)
ASKING_THE_TASK = re.compile(
    rf"\b({TASK_NAMES.upper()})\b"
    rf"|\btasks\.({TASK_NAMES})\b"
    rf"|(==|!=| in) [(\[{{]?'({TASK_NAMES})'"
    r"|isinstance\(.*\b(Sentences|Images)\b"
)


def code_of(path):
    """Its lines without comments and docstrings, with strings in single quotes."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ...
    return ast.unparse(tree).splitlines()


def matches(pattern, leaving_out=()):
    files = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]
    assert files
    lines = [(file, line) for file in files if file.parts[0] not in leaving_out for line in code_of(PACKAGE / file)]
    return [f"{file}: {line.strip()}" for file, line in lines if pattern.search(line)]


@pytest.mark.parametrize(
    "line",
    [
        "if task == TAGGING:",
        "task.name in ('tagging', 'x')",
        "isinstance(samples.inputs, Sentences)",
        "from noisybench.tasks.tagging.spans import Spans",
    ],
)
def test_the_ways_of_asking_are_recognised(line):
    assert ASKING_THE_TASK.search(line)


def test_only_tasks_and_formats_ask_which_task_they_have():
    assert matches(ASKING_THE_TASK, leaving_out=("tasks", "formats", "__init__.py")) == []


def test_no_plugin_is_named():
    """A name without a hyphen, such as `missing`, is also a word, so it counts only where it is looked up."""
    registry = Registry()
    names = {plugin.name for kind in KINDS if KINDS[kind] != "format" for plugin in registry.all(kind)}
    hyphenated = "|".join(re.escape(name) for name in names if "-" in name)
    looked_up = rf"\.get\(({'|'.join(kind.__name__ for kind in KINDS)}), '"
    # The command line's help gives examples.
    assert matches(re.compile(rf"'({hyphenated})['\[]|{looked_up}"), leaving_out=("cli",)) == []
