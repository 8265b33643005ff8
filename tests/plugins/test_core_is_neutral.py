"""The core names no algorithm, except in the preset, the templates, help text and docstrings."""

import ast
import re
from pathlib import Path

import pytest

import trimtab
from trimtab.plugin.registry import Registry

CORE = Path(trimtab.__file__).parent
OFFERS = [each for each in Registry().offers if each.provider == "trimtab"]
NAMES = {each.component.name for each in OFFERS}
METHODS = {each.component.name for each in OFFERS if each.kind not in ("loader", "metric")}
# Also plain words, for a statistic or a structure. As a text on their own they are still caught.
WORDS = {"median", "tree"}
IN_TEXT = re.compile(
    "|".join(rf"(?<![a-z]){name.replace('-', '.?')}(?![a-z])" for name in METHODS - WORDS), re.I
)
# Words of the core's own vocabulary that a loader or a metric is named after.
VOCABULARY = {"table", "cost", "recall", "precision"}


def mentions(source, is_command=False):
    tree = ast.parse(source)
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            text = node.value
            if not isinstance(text, str) or id(node) in docstrings or (is_command and " " in text):
                continue
            if text.partition(":")[0] in NAMES - VOCABULARY or IN_TEXT.search(text):
                yield text
        else:
            names = (
                getattr(node, field, None) for field in ("id", "attr", "name", "module", "arg")
            )
            yield from (name for name in names if isinstance(name, str) and IN_TEXT.search(name))


def test_the_core_names_no_algorithm():
    found = {
        str(file.relative_to(CORE)): list(mentions(file.read_bytes(), file.parent.name == "cli"))
        for file in CORE.rglob("*.py*")
        if file.suffix in (".py", ".pyi")
    }
    assert len(found) > 50
    assert not {file: names for file, names in found.items() if names}


@pytest.mark.parametrize(
    "line", ['use("median")', 'x = "uci:glass"', "from a import SMOTE", "fit_lda()", 'f"{a} tomek"']
)
def test_the_search_finds_a_name(line):
    assert list(mentions(line))
