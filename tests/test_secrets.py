import random
import string
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.secrets import MASK, looks_random, mask


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


TOKENS = {
    "aws": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "github": "ghp_" + noise(36),
    "github fine-grained": "github_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "glpat-" + noise(20),
    "slack bot": "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "slack app": "xapp-" + "1-A0" + noise(9).upper() + "-" + noise(64, "0123456789abcdef"),
    "discord": "M" + noise(25) + "." + noise(6) + "." + noise(38),
    "stripe": "sk_live_" + noise(24),
    "anthropic": "sk-ant-" + "api03-" + noise(93) + "AA",
    "openai": "sk-" + noise(48),
    "openai project": "sk-proj-" + noise(100),
    "google": "AIza" + noise(35),
}
HEADER, FOOTER = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
KEY_BODY = [*(noise(64, seed=line) for line in range(6)), noise(10) + "=="]
KEY = [HEADER, *KEY_BODY, FOOTER]


@pytest.mark.parametrize("issuer", TOKENS)
@pytest.mark.parametrize("around", ["{}", "+x = '{}'", "-{}", "+{}", "failed with {}, again"])
def test_issued_tokens_are_hidden(issuer, around):
    assert mask(around.format(TOKENS[issuer])) == around.format(MASK)


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("fatal: unable to access 'https://ann:{}@git.test/shop.git/'", "hunter2"),
        ("postgres://app:{}@db/shop", "p@ss:word"),
        ("redis://:{}@cache:6379", "letmein"),
        ("https://{}@git.test/shop.git", noise(40, "0123456789abcdef")),
        ("https://hooks.slack.com/services/{}", "T0AAA/B0BBB/" + noise(24)),
        ("Authorization: Bearer {}", noise(30)),
        ("Authorization: Basic {}", noise(22) + "=="),
        ("cookie {}", "eyJ" + noise(20) + ".eyJ" + noise(30) + "." + noise(43)),
        ("DB_PASSWORD={}", "swordfish"),
        ('password = "{}"', "swordfish"),
        ('API_KEY: str = "{}"', noise(32)),
        ('{{\\"client_secret\\": \\"{}\\"}}', noise(32)),
        ("+  aws_secret_access_key: {}", noise(20) + "/" + noise(19)),
        ("GET /feed?token={}&page=2", noise(20)),
        ('os.getenv("SECRET_KEY", "{}")', noise(30) + "(#&"),
    ],
)
def test_values_are_hidden_by_where_they_stand(around, secret):
    assert mask(around.format(secret)) == around.format(MASK)


@pytest.mark.parametrize("prefix", ["", "+", "-", "+    "])
@pytest.mark.parametrize("lines", [KEY, KEY[:3], KEY[3:]], ids=["whole", "start", "end"])
def test_private_keys_are_hidden_line_by_line(prefix, lines):
    expected = [MASK if line in KEY_BODY else line for line in lines]
    assert mask("\n".join(prefix + line for line in lines)).split("\n") == [
        prefix + line for line in expected
    ]


def test_a_private_key_in_json_is_hidden():
    assert mask("\\n".join(KEY)) == "\\n".join([HEADER, *[MASK] * len(KEY_BODY), FOOTER])


@pytest.mark.parametrize(
    "text",
    [
        "The token: expired. Ask for a new password: today",
        "fix-token: 3f2a9bc collides with sk-add-the-login-page-to-the-new-checkout-flow",
        "fix-password-reset: src/oauth2.py",
        "merged " + noise(40, "0123456789abcdef"),
        "\n".join(noise(64, "0123456789abcdef", seed) for seed in range(3)),
        "ssh://git@git.test:2222/shop.git and https://shop.test:8443/@ann",
        "https://ann:${PASSWORD}@git.test",
        "password = read_password(file2)",
        "login(password=password, token=self.token)",
        'token = os.environ["SLACK_BOT_TOKEN"]',
        "max_tokens=100000",
        "Bearer authentication failed",
        f'if line == "{HEADER}":\n    return parse(line)',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


FRAGMENTS = [*TOKENS.values(), *KEY, MASK, "password", "token", "https://", "Bearer ", "hunter2"]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*FRAGMENTS, *"\n\n =:@\"'+-/a"]), max_size=12).map("".join))
def test_masking_keeps_lines_and_settles_at_once(text):
    masked = mask(text)
    assert masked.count("\n") == text.count("\n")
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "unit", ["a", " ", "token", "token='", "token=", "://a:", "eyJ-", "sk-", "M-", HEADER]
)
def test_a_huge_line_is_masked_quickly(unit):
    started = time.process_time()
    mask(unit * (200_000 // len(unit)))
    assert time.process_time() - started < 2


def test_random_values_are_told_from_words():
    assert sum(looks_random(noise(32, seed=seed)) for seed in range(200)) >= 190
    worded = ["ThisIsMyPassword2024", "config/oauth2/client.json", "abcdefgh12345678", "x" * 30]
    assert not any(map(looks_random, worded))


@pytest.mark.parametrize(
    "call",
    [
        'smtp.PlainAuth("", "ana", "{}", host)',
        'request.SetBasicAuth("ana", "{}")',
        'HTTPBasicAuth("ana", "{}")',
        'url.UserPassword("ana", "{}")',
    ],
)
def test_a_password_given_by_position_is_hidden(call):
    assert mask(call.format("hunter2x9")) == call.format(MASK)
