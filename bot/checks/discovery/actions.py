"""Well-known actions, as the commands that they run."""

import re
from collections.abc import Mapping

# `{name=default}` is one of the action's inputs.
_COMMANDS = {
    "astral-sh/ruff-action": "ruff {args=check} {src=.}",
    "chartboost/ruff-action": "ruff {args=check} {src=.}",
    "psf/black": "black {options=--check --diff} {src=.}",
    "isort/isort-action": "isort {configuration=--check-only --diff} {sort-paths=.}",
    "py-actions/flake8": "flake8 {args=} {path=.}",
    "jakebailey/pyright-action": "pyright {extra-args=}",
    "pre-commit/action": "pre-commit run {extra_args=--all-files}",
    "j178/prek-action": "prek run {extra-args=--all-files}",
    "tox-dev/action-pre-commit-uv": "pre-commit run {extra_args=--all-files}",
    "codespell-project/actions-codespell": "codespell --skip='{skip=./.git}'"
    " -L '{ignore_words_list=}' {path=}",
    "crate-ci/typos": "typos {files=.}",
    "ibiqlik/action-yamllint": "yamllint {file_or_dir=.}",
    "golangci/golangci-lint-action": "golangci-lint run {args=}",
    "dominikh/staticcheck-action": "staticcheck ./...",
    "actions-rs/cargo": "cargo {command=} {args=}",
    "actions-rs/clippy-check": "cargo clippy {args=}",
    "actions-rust-lang/rustfmt": "cargo fmt --all --check",
    "embarkstudios/cargo-deny-action": "cargo deny {command=check}",
    "davidanson/markdownlint-cli2-action": "npx --yes markdownlint-cli2 '{globs=*.md}'",
    "ludeeus/action-shellcheck": "git ls-files -z '{scandir=.}/*.sh' '*.sh'"
    " | xargs -0 shellcheck -S {severity=style}",
    "hadolint/hadolint-action": "hadolint {dockerfile=Dockerfile}",
    "bufbuild/buf-lint-action": "buf lint {input=}",
    "zizmorcore/zizmor-action": "zizmor {inputs=.}",
    "rhysd/actionlint": "actionlint",
    "ramsey/composer-install": "composer install {composer-options=}",
    "raven-actions/actionlint": "actionlint",
    "reviewdog/action-actionlint": "actionlint",
    "nick-fields/retry": "{command=}",
    "nick-invision/retry": "{command=}",
    "coactions/setup-xvfb": "xvfb-run {run=}",
}
_SERVICE = re.compile(
    r"redis|mongo|postgres|mysql|mariadb|elasticsearch|rabbitmq|compose\b|kind-action|minikube"
)
_SETS_UP = re.compile(
    r"setup|install|cache|checkout|toolchain|artifact|codecov|coveralls|harden|filter|changed-files|alls-green"
)


def name_of(uses: str) -> str:
    return uses.partition("@")[0].lower()


def command_for(uses: str, inputs: Mapping[str, str]) -> str:
    name = name_of(uses)
    if name == "ruby/setup-ruby" and inputs.get("bundler-cache") == "true":
        return "bundle install"

    def given(blank: re.Match[str]) -> str:
        value = inputs.get(blank[1], blank[2]).strip()
        return value if blank[0] == blank.string else " ".join(value.split())

    command = re.sub(r"\{([\w-]+)=([^}]*)\}", given, _COMMANDS.get(name, ""))
    return re.sub(r" -L ''| (?= )", "", command).strip()


def starts_service(uses: str) -> bool:
    return bool(_SERVICE.search(name_of(uses)))


def only_sets_up(uses: str) -> bool:
    return bool(_SETS_UP.search(name_of(uses)))
