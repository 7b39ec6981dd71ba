"""The programs that are recognised, and the commands that are never run."""

import re
from posixpath import basename

from bot.checks.discovery.meaning import Kind, Meaning
from bot.checks.discovery.shell import Words


def _any_of(patterns: str) -> re.Pattern[str]:
    """One pattern a line, each ending where a word does."""
    lines = "|".join(line.strip() for line in patterns.strip().splitlines())
    return re.compile(rf"(?<![^\s/])(?:{lines})(?!\S)")


_OPTIONS = r"(?: -\S+(?: [^-\s]\S*)?){0,6}"

# Looked for anywhere among a command's words, which covers xargs, find -exec and the like.
_REFUSED = {
    "uses sudo": _any_of(r"(sudo|doas) \S+|su -\S*"),
    "runs git push": _any_of(rf"git{_OPTIONS} push"),
    "edits files with sed -i": _any_of(
        r"g?sed( \S+){0,12} (-[a-zA-Z]*i\S*|--in-place\S*)|perl( -\S+){0,4} -[a-z0]*i\S*"
    ),
    "removes containers or volumes": _any_of(
        r"(docker|podman)(-compose)?( \S+){0,10} (down|rm|rmi|prune)"
    ),
    "publishes": _any_of(rf"""
        (npm|pnpm|yarn|bun|lerna|changeset|cargo|poetry|uv|pdm|hatch|flit|jsr){_OPTIONS} (npm )?(un)?publish
        (twine|maturin|setup\.py( \S+){{0,3}}) upload|(gem|helm|docker|podman|nuget|compose) push
        docker( \S+){{0,20}} --push|gh (release|pr) (create|upload|edit|delete|merge|comment)
        (mvnw?|gradlew?|netlify|firebase|wrangler|fly|flyctl|serverless|mike)( \S+){{0,4}} (deploy|publish)
        goreleaser release|mkdocs gh-deploy|(kubectl|terraform) (apply|delete|destroy)|aws s3 \w+
        ^(npx )?(semantic-release|release-it|gh-pages|vercel|scp|ssh)
    """),
    "runs a downloaded script": _any_of(
        r"^(ba|z)?sh( -\S+)*$|^(ba|z)?sh( -\S+)* [<$]\((curl|wget)"
    ),
}
_SERVICE = _any_of(r"""
    (docker|podman)(-compose)?(?! (build|buildx|login|--version|version|info|images|pull|tag)\b)
    systemctl|service|redis-server|mongod|mysqld?|psql|createdb|pg_ctl\w*|minikube|kind|k3d
""")
_KINDS = {
    Kind.TEST: _any_of(r"""
        pytest|py\.test|unittest|doctest|nose2|nosetests|trial|stestr run|django(-admin)? test|behave
        jest|vitest|mocha|_mocha|ava|tap|tape|borp|uvu|jasmine|karma start|node( \S+)* --test
        (playwright|bun|deno|ng|react-scripts|hatch|swift|dotnet|mix|dart|flutter|zig build) test
        cypress run|go test|gotestsum|ginkgo|cargo (test|nextest run|llvm-cov|miri test|hack test)
        rspec|rake( \S+)* (test|spec)|rails test|phpunit|pest|ctest|bats|prove|busted|shellspec
        (mvnw?|gradlew?)( \S+)* (test|verify|check)
    """),
    Kind.LINT: _any_of(r"""
        ruff(?! (format|clean|version))|flake8|pylint|pyflakes|pycodestyle|pydocstyle|mypy|pyright
        basedpyright|(ty|pyrefly|twine|poetry|deno|cargo|cargo hack|django-admin) check|bandit|vulture
        codespell|typos|lint-imports|check-manifest|compileall|py_compile|yamllint|slotscheck|deptry
        (ruff format|black|isort|yapf|prettier|oxfmt|rustfmt|uv lock|(cargo|deno|terraform) fmt|mix format)( \S+)* (--check\S*|-c|-check|--diff|-l|--list-different)
        eslint|oxlint|stylelint|standard|xo|jshint|tsc|vue-tsc|tsd|tstyche|svelte-check|knip|publint
        (biome|next|deno|ng|helm|buf|vue-cli-service) (lint|ci|check)|markdownlint(-cli2?)?|cspell
        go vet|golangci-lint run|staticcheck|revive|golint|(gofmt|gofumpt|goimports|shfmt)( \S+)* -[ld]
        cargo (clippy|deny|hack clippy)|rubocop|standardrb|phpstan|phpcs|psalm|luacheck|actionlint
        shellcheck|hadolint|zizmor|(pre-commit|prek) run|(ba|z)?sh -n|node (--check|-c)|git diff --check
    """),
    Kind.BUILD: _any_of(r"""
        go (build|install \.\S*)|cargo (build|doc)|(vite|next|uv|poetry|hatch|mkdocs|dotnet|swift) build
        build|sphinx-build|webpack|rollup|tsup|cmake|meson (setup|compile)|ninja
    """),
    Kind.INSTALL: _any_of(rf"""
        (uv )?pip{_OPTIONS} (install|sync|uninstall)|pipx (install|inject)|uv (sync|venv|export|tool install)
        venv|virtualenv|(poetry|pdm|pipenv) (install|sync|config)|hatch env create|maturin develop
        (npm|pnpm|yarn|bun){_OPTIONS} (ci|i|install|clean-install|add|rebuild)|yarn( -\S+)*$|prisma generate
        go (mod (download|verify)|install|get|generate)|cargo (fetch|install)|playwright install
        (bundle|composer|gem) install|composer update|dotnet restore|mix deps\.get
    """),
    Kind.PREPARATION: _any_of(r"mkdir|cp|touch|chmod|ln"),
    Kind.NOTHING: _any_of(r"""
        echo|printf|true|false|:|exit|test|\[|set|shopt|cd|pushd|popd|pwd|ls|cat|tee|env|printenv|which
        grep|head|tail|sort|uniq|wc|tr|cut|awk|sed|jq|diff|date|sleep|uname|nproc|dirname|basename
        find(?!.* -(exec|execdir|delete|ok)\b)|read|deactivate|corepack|codecov|coveralls|rustup|nvm
        git (status|diff|log|show|ls-files|rev-parse|describe|grep)|go (list|env|version|tool cover)
        coverage (report|xml|html|combine|erase|json|lcov)|pip (list|freeze|show|check)|npm (ls|list)
        uv python|pipx ensurepath
    """),
}
_ONLY_ASKS = re.compile(r"\S+ (--version|-V|--help|version)$|(node|npm|yarn|pnpm) -v$")

# Programs that run the rest of their words, and those of their options that take a value.
_LAUNCHER = re.compile(
    r"(env|time|exec|command(?! -v)|nice|nohup|timeout( -\S+)* \d\S*|xvfb-run|xargs|cross-env(-shell)?"
    r"|npx|bunx|uvx|nyc|c8|dotenv|(npm|pnpm|yarn|bundle|composer) (exec|dlx)|go tool(?! cover)"
    r"|(uv|uv tool|poetry|pipenv|pdm|pipx|rye|coverage) run|python(?=( -[bBIOsuW]\S*| -[XW] \S+)* -m ))(?= )"
)
_TAKES_VALUE = re.compile(
    r"-[pePXWInuLr]|--(with[\w-]*|python|(no-|only-)?group|extra|project|directory|package|from|spec"
    r"|env-file|source|rcfile|include|omit|exclude|reporter|lines|branches|functions|statements)"
)


def program(word: str) -> str:
    """`./venv/bin/python3.12` is python, and `eslint@9` is eslint."""
    name = re.sub(r"(?<=.)(@|==).*", "", basename(word))
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name)


def spelled(words: Words) -> str:
    """With no toolchain selector, such as cargo's `+nightly`."""
    rest = (word for word in words[1:60] if not word.startswith("+"))
    return " ".join([program(words[0]), *rest])[:2000]


def launched(words: Words) -> Words:
    """What a launcher such as `uv run` or `python -m` starts. Empty if this is no launcher."""
    found = _LAUNCHER.match(spelled(words))
    rest = words[len(found[0].split()) :] if found else ()
    while rest and re.match(r"-|\w+=", rest[0]):
        rest = rest[2 if _TAKES_VALUE.fullmatch(rest[0]) else 1 :]
    return rest


def refusal(words: Words) -> str:
    if program(words[0]) in ("echo", "printf", "grep"):
        return ""
    line = " ".join([program(words[0]), *words[1:]])
    return next((why for why, pattern in _REFUSED.items() if pattern.search(line)), "")


def recognise(words: Words) -> Meaning | None:
    line, name = spelled(words), program(words[0])
    if _ONLY_ASKS.match(line):
        return Meaning()
    if name == "&":
        return Meaning(service="a program left running")
    if _SERVICE.match(line):
        return Meaning(service=name)
    for kind, pattern in _KINDS.items():
        if pattern.match(line):
            return Meaning(kind, programs=frozenset({name} if kind else ()))
    return None
