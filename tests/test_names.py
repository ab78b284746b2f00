import ast
from collections import Counter
from pathlib import Path

import woo_assist


def test_a_class_name_means_one_thing():
    modules = [ast.parse(path.read_bytes()) for path in Path(woo_assist.__file__).parent.rglob("*.py")]
    names = Counter(
        node.name.lstrip("_") for module in modules for node in module.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
