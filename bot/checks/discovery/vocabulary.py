"""The commands that are recognised, and those that are never run."""

import re

from bot.checks.discovery.meaning import Kind

_SHORTHAND = {
    " OPTIONS": r"(?: -\S+(?: [^-\s]\S*)?){0,6}",
    " ANY": r"(?: \S+){0,20}",
}


def _any_of(patterns: str) -> re.Pattern[str]:
    """The lines are alternatives. Each starts and ends where a word does."""
    lines = "|".join(line.strip() for line in patterns.strip().splitlines())
    for short, spelled in _SHORTHAND.items():
        lines = lines.replace(short, spelled)
    return re.compile(rf"(?<![^\s/])(?:{lines})(?!\S)")


# Looked for anywhere among a command's words, which covers xargs, find -exec and the like.
REFUSED = {
    "uses sudo": _any_of(r"(sudo|doas) \S+|su -\S*"),
    "runs git push": _any_of(r"git OPTIONS push"),
    "edits files with sed -i": _any_of(r"""
        g?sed ANY (-[Ernsuz]*i\S*|--in-place\S*)|perl OPTIONS -[alnpw0]*i\S*
    """),
    "removes containers or volumes": _any_of(r"""
        (docker|podman)(-compose)? ANY (down|rm|rmi|prune)
    """),
    "publishes": _any_of(r"""
        (npm|pnpm|yarn( npm)?|bun|lerna|changeset|jsr|vsce) OPTIONS (un)?publish
        (cargo|poetry|uv|pdm|hatch|flit|maturin) OPTIONS publish|(twine|setup\.py ANY) upload
        (gem|helm|docker|podman|nuget|compose|image) push|docker ANY --push|mkdocs gh-deploy
        gh (release|pr) (create|upload|edit|delete|merge|comment)|goreleaser release
        (mvnw?|gradlew?|netlify|firebase|wrangler|fly|flyctl|serverless|mike) ANY (deploy|publish)
        (kubectl|terraform) (apply|delete|destroy)|aws s3 \w+
        ^(semantic-release|release-it|gh-pages|vercel|scp|ssh)
    """),
    "pipes a script into a shell": _any_of(r"""
        ^(ba|z)?sh( -\S*)*$|^(ba|z)?sh -s|^(ba|z)?sh( -\S+)* [<$]\((curl|wget)
    """),
}
SERVICE = _any_of(r"""
    (docker|podman)(-compose)?(?! (build|buildx|login|version|info|images|pull|tag|load|save)\b)
    systemctl|service|redis-server|mongod|mysqld?|psql|createdb|pg_ctl\w*|minikube|kind|k3d
    elasticsearch|opensearch|memcached|rabbitmq-server|postgres|minio|etcd|localstack
""")
ONLY_ASKS = _any_of(r"\S+ (--version|-V|--help|version)$|(node|npm|yarn|pnpm|ruby) -v$")
KINDS = {
    Kind.TEST: _any_of(r"""
        pytest|py\.test|unittest|doctest|nose2|nosetests|trial|stestr run|django(-admin)? test
        jest|vitest|_?mocha|ava|tap|tape|borp|uvu|jasmine|karma start|node ANY --test|cypress run
        (playwright|bun|deno|ng|react-scripts|hatch|swift|dotnet|mix|dart|flutter|zig build) test
        go test|gotestsum|ginkgo|cargo (test|nextest run|llvm-cov|miri test|hack test)
        rspec|rake$|rake ANY (test|spec)|rails test|phpunit|pest|ctest|bats|prove|busted|shellspec
        (mvnw?|gradlew?) ANY (test|verify|check)|gradlew? ANY build|behave
    """),
    Kind.LINT: _any_of(r"""
        ruff(?! (format|clean|version))|flake8|pylint|pyflakes|pycodestyle|pydocstyle|mypy|bandit
        (based)?pyright|(ty|pyrefly|twine|poetry|deno|cargo|cargo hack|django-admin) check|vulture
        codespell|typos|lint-imports|check-manifest|compileall|py_compile|yamllint|deptry
        (ruff format|black|isort|yapf|oxfmt|rustfmt|uv lock) ANY (--check\S*|--diff)
        ((cargo|deno|terraform) fmt|mix format) ANY --?check|go mod tidy ANY -diff
        prettier ANY (--check|-c|-l|--list-different)|(gofmt|gofumpt|goimports|shfmt) ANY -[ld]
        eslint|oxlint|stylelint|standard|xo|jshint|tsc|vue-tsc|tsd|tstyche|svelte-check|knip
        (biome|next|deno|ng|helm|buf|vue-cli-service) (lint|ci|check)|markdownlint(-cli2?)?|cspell
        go vet|golangci-lint run|staticcheck|revive|golint|cargo (clippy|deny|hack clippy)
        rubocop|standardrb|phpstan|phpcs|psalm|luacheck|actionlint|shellcheck|hadolint|zizmor
        (pre-commit|prek) run|(ba|z)?sh -n|node (--check|-c)|git diff --check|publint|php -l
    """),
    Kind.BUILD: _any_of(r"""
        go (build|install \.\S*)|cargo (build|doc)|build|sphinx-build|webpack|rollup|tsup|ninja
        (vite|next|uv|poetry|hatch|mkdocs|dotnet|swift) build|cmake|meson (setup|compile)
    """),
    Kind.INSTALL: _any_of(r"""
        (uv )?pip OPTIONS (install|sync|uninstall)|pipx (install|inject)|venv|virtualenv
        uv (sync|venv|export|tool install)|(poetry|pdm|pipenv) (install|sync|config)
        (npm|pnpm|yarn|bun) OPTIONS (ci|i|install|clean-install|add|rebuild|config set)
        yarn( -\S+)*$|prisma generate|playwright install|hatch env create|maturin develop
        go (mod (download|verify)|install|get|generate)|cargo (fetch|install)
        (bundle|composer|gem) install|composer (update|require|config)|dotnet restore|mix deps\.get
    """),
    Kind.PREPARATION: _any_of(r"mkdir|cp|touch|chmod|ln"),
    Kind.NOTHING: _any_of(r"""
        echo|printf|true|false|:|exit|test|\[|set|shopt|cd|pushd|popd|pwd|ls|cat|tee|env|printenv
        grep|head|tail|sort|uniq|wc|tr|cut|awk|sed|jq|diff|date|sleep|uname|nproc|dirname|basename
        find(?!.* -(exec|execdir|delete|ok)\b)|which|command -v|read|deactivate|corepack|rustup|nvm
        git (status|diff|log|show|ls-files|rev-parse|describe|grep)|go (list|env|tool cover)
        coverage (report|xml|html|combine|erase|json|lcov)|pip (list|freeze|show|check)
        npm (ls|list)|uv (python|cache)|pipx ensurepath
    """),
}

# Programs that run the rest of their words, and those of their options that take a value.
LAUNCHER = _any_of(r"""
    env|time|exec|command(?! -v)|nice|nohup|timeout( -\S+)* \d\S*|xvfb-run|xargs|cross-env(-shell)?
    npx|bunx|uvx|nyc|c8|dotenv|(npm|pnpm|yarn|bundle|composer) (exec|dlx)|go tool(?! cover)
    (uv|uv tool|poetry|pipenv|pdm|pipx|rye|coverage) run
    python(?=( -[bBIOsuW]\S*| -[XW] \S+){0,6} -m )
""")
TAKES_VALUE = _any_of(r"""
    -[pePXWInuLr]|--(with[\w-]*|python|(no-|only-)?group|extra|project|directory|package|from|spec)
    --(env-file|source|rcfile|include|omit|exclude|reporter|lines|branches|functions|statements)
""")
