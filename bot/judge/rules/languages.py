"""Which language a file is in, what part it plays, and what each grammar calls things."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

Family = Literal["python", "javascript", "go", "shell"]


@dataclass(frozen=True)
class Language:
    family: Family
    grammar: str
    calls: tuple[str, ...]
    functions: tuple[str, ...]
    classes: tuple[str, ...] = ()


def _javascript(grammar: str) -> Language:
    abstract = () if grammar == "javascript" else ("abstract_class_declaration",)
    return Language(
        "javascript",
        grammar,
        calls=("call_expression", "new_expression"),
        functions=(
            *("function_declaration", "generator_function_declaration", "method_definition"),
            *("function_expression", "generator_function", "arrow_function"),
        ),
        classes=("class_declaration", "class", *abstract),
    )


_PYTHON = Language(
    "python", "python", ("call",), ("function_definition", "lambda"), ("class_definition",)
)
_GO = Language(
    "go", "go", ("call_expression",), ("function_declaration", "method_declaration", "func_literal")
)
_SHELL = Language("shell", "bash", ("command",), ("function_definition",))
_JAVASCRIPT = _javascript("javascript")
_BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyw"), _PYTHON),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _javascript("typescript")),
    ".tsx": _javascript("tsx"),
    ".go": _GO,
    **dict.fromkeys((".sh", ".bash", ".zsh", ".ksh"), _SHELL),
}
_BY_INTERPRETER = {"python": _PYTHON, "node": _JAVASCRIPT, "sh": _SHELL}
_SHEBANG = re.compile(r"#![^\n]{0,80}?[/ ](?:ba|da|z|k)?(python|node|sh)[\d.]*\s")
_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|testing|__tests__|__mocks__|specs?|e2e|cypress|[\w-]+[_-]tests?)/"
    r"|(?:^|/)(?:test[_-][^/]*|tests?\.\w+|conftest\.py)$"
    r"|[._-](?:tests?|spec|cy|e2e)\.\w+$"
)
_TOOLING_PATH = re.compile(
    r"(?i)(?:^|/)(?:scripts?|tools?|build|release|ci|\.github|docs?|examples?|bench\w*|hack|dev)/"
    r"|(?:^|/)(?:setup\.py|gulpfile|gruntfile|build|release|[\w.-]+\.config)(?:\.\w+)?$"
)


def language_of(path: str, text: str) -> Language | None:
    if known := _BY_SUFFIX.get(PurePosixPath(path).suffix.lower()):
        return known
    if "-*- shell-script -*-" in text[:200]:
        return _SHELL
    shebang = _SHEBANG.match(text)
    return _BY_INTERPRETER[shebang[1]] if shebang else None


def is_bundle(path: str, text: str) -> bool:
    """Built JavaScript: it is in `dist/`, or much of it lies on very long lines."""
    if not path.endswith((".js", ".cjs", ".mjs")):
        return False
    if re.search(r"(?:^|/)dist/", path):
        return True
    packed = (line for line in text.split("\n") if len(line) > 1000 and line.count(";") > 5)
    return sum(map(len, packed)) > len(text) / 5


def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def is_tooling(path: str) -> bool:
    """Build and release scripts, which a project's own people run on its own data."""
    return bool(_TOOLING_PATH.search(path))
