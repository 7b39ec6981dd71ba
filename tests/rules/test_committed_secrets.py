import pytest

from tests.rules.changes import change, hits, questions
from tests.test_secrets import FOOTER, HEADER, KEY, KEY_BODY, TOKENS, noise


@pytest.mark.parametrize("issuer", TOKENS)
@pytest.mark.parametrize("path", ["app.py", "README.md", "tests/test_app.py", ".env"])
def test_an_issued_token_is_flagged_in_any_file_and_never_shown(issuer, path):
    (hit,) = hits(change(path, f"first = 1\nvalue = '{TOKENS[issuer]}'\n"))
    assert (hit.question, hit.line) == ("committed-secret", 2)
    assert hit.excerpt == "first = 1\nvalue = '[masked]'"


@pytest.mark.parametrize(
    "line",
    [
        f'API_KEY = "{noise(32)}"',
        f"client_secret: {noise(40)}",
        f'key = os.getenv("SECRET_KEY", "{noise(32)}")',
        'DB_PASSWORD = "' + "Tr0ub4dor" + '&3x"',
        f"url = postgres://app:{noise(16)}@db.shop.io/shop",
    ],
)
def test_a_value_is_flagged_by_its_name_except_in_tests(line):
    assert questions("settings.cfg", line) == ["committed-secret"]
    assert questions("tests/settings.cfg", line) == []


@pytest.mark.parametrize(
    "line",
    [
        'password = "changeme"',
        'password = "password123"',
        'API_KEY = "your-api-key-here"',
        'API_KEY = os.environ["API_KEY"]',
        "apiKey: process.env.N8N_API_KEY || ''",
        "'BOT_TOKEN': 'https://core.telegram.org/bots#3-how'",
        f"dsn = https://{noise(32)}@o1.ingest.sentry.io/5",
        "token: ${{ secrets.TOKEN }}",
        "key = AKIA" + "IOSFODNN7EXAMPLE",
        "token = ghp_" + "x" * 36,
        "key = sk_test_" + noise(24),
        "url = postgres://postgres:postgres@localhost/shop",
        f'PUBLIC_API_KEY = "{noise(32)}"',
        f'token_id = "{noise(32)}"',
        f"names = ['a', 'NSURLCredential', '{noise(20)}']",
        f'API_KEY = "{noise(32)}"  # gitleaks:allow',
        f"{HEADER}\n...\n{FOOTER}",
    ],
)
def test_placeholders_and_public_values_are_left_alone(line):
    assert questions("settings.cfg", line) == []


def test_a_private_key_is_one_finding_and_stays_hidden():
    (hit,) = hits(change("deploy/id_rsa", "\n".join(KEY)))
    assert not any(line in hit.excerpt for line in KEY_BODY)


def test_a_secret_that_was_already_committed_is_not_new():
    line = f"token = '{TOKENS['github']}'\n"
    assert hits(change("a.py", "", before=line), change("b.py", line)) == []


def test_a_secret_beside_another_finding_is_masked():
    code = f"os.system('login {TOKENS['github']} ' + name)\n"
    found = hits(change("app.py", code))
    assert len(found) == 2
    assert all(TOKENS["github"] not in hit.excerpt for hit in found)
