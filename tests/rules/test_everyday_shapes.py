"""Less direct ways to write each flaw, each beside the safe code that looks most like it."""

import pytest

from bot.secrets import mask
from tests.rules.changes import in_function, questions

SHELL = [
    ("py", 'run(["ssh", "box", f"cat {%s}"])', "name", "shlex.quote(name)"),
    ("py", 'words = ["sh", "-c", %s]\nsubprocess.run(words)', '"cat " + name', '"cat $1", name'),
    ("py", 'os.system("ls " + %s(name))', "html.escape", "shlex.quote"),
    ("py", 'asyncio.to_thread(subprocess.run, "ls " + name, shell=%s)', "True", "False"),
    ("ts", "const options = { shell: %s }\nspawn(`ls ${name}`, options)", "true", "false"),
    ("js", "if (%s.test(name)) return\nexecSync('npm i ' + name)", "/[;&]/", r"/[^\w]/"),
    ("js", "%s.exec(`ls ${name}`)", "shell", "/a/"),
    ("go", 'args := []string{"-c", %s}\nexec.Command("sh", args...)', '"ls " + name', '"ls"'),
    ("sh", "ssh %s", 'box "rm -r $1"', '"$1" uptime'),
]
SQL = [
    ("py", 'db.execute(f"DROP TABLE IF EXISTS {%s}")', "name", "quote(name)"),
    ("py", 'db.execute(f"SELECT a FROM t GROUP BY {%s}")', "name", "count"),
    ("py", "rows.filter(sa.text(%s))", "f\"a = '{name}'\"", '"a = :name"'),
    ("py", '%s(f"DELETE FROM t WHERE id = {name}")', "self.send", "logger.info"),
    ("py", 'return f"INSERT INTO t (a) VALUES (%s)"', "'{name}'", "?"),
    ("ts", "sql%s", ".unsafe(`DELETE FROM t WHERE a = ${name}`)", "`SELECT ${name} FROM t`"),
    ("sh", "sudo -u postgres %s -c \"DELETE FROM t WHERE a = '$1'\"", "psql", "echo"),
]
EVAL = [
    ("py", "return map(%s, name)", "eval", "int"),
    ("js", "(0, eval)(%s)", "name", "'this'"),
    ("js", "new AsyncFunction(%s)", "name", "name, 'return 1'"),
    ("sh", "python3 -c %s", "\"print('$1')\"", '"print(sys.argv[1])" "$1"'),
]
SWALLOWED = [
    ("py", "try:\n    save()\nfinally:\n    %s", "return True", "unlock()"),
    ("go", "%sjson.NewDecoder(body).Decode(&value)", "", "return "),
]


@pytest.mark.parametrize(
    ("question", "suffix", "around", "flawed", "safe"),
    [
        *(("shell-injection", *case) for case in SHELL),
        *(("sql-injection", *case) for case in SQL),
        *(("unsafe-eval", *case) for case in EVAL),
        *(("swallowed-error", *case) for case in SWALLOWED),
    ],
)
def test_the_flaw_is_flagged_and_its_twin_is_not(question, suffix, around, flawed, safe):
    assert questions(*in_function(suffix, around % flawed)) == [question]
    assert questions(*in_function(suffix, around % safe)) == []


MADE_UP = "q8Zr2LmX" + "v5Tn9KcW" + "b3Hy7JdP" + "f6Gs4NwR"


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("app.py", 'WEATHER_KEY = "%s"'),
        ("app.py", 'url = "https://api.acme.io/v1?key=%s"'),
        ("app.py", 'API_KEY = (\n    "%s"\n)'),
        ("app.py", 'smtp.login(sender, "%s")'),
        ("app.py", 'client = Groq("gsk_%s")'),
        ("app.js", 'const token = process.env.API_TOKEN || "%s"'),
        ("app.js", 'jwt.sign(user, "%s")'),
        ("app.go", 'var jwtKey = []byte("%s")'),
        ("app.go", 'dsn := "app:%s@tcp(db.acme.io:3306)/shop"'),
        ("Dockerfile", "ENV API_KEY %s"),
        ("deploy.sh", "publish --token %s"),
        ("settings.xml", "<password>%s</password>"),
    ],
)
def test_a_credential_is_flagged_and_masked_and_a_placeholder_is_not(path, line):
    assert questions(path, line % MADE_UP) == ["committed-secret"]
    assert MADE_UP not in mask(line % MADE_UP)
    assert questions(path, line % "your-value-here") == []


def test_any_written_signing_key_is_flagged_but_not_the_name_of_its_setting():
    assert questions("app.py", 'app.secret_key = "blue-horse"') == ["committed-secret"]
    assert questions("app.py", 'JWT_SECRET = "jwt_secret"') == []


def test_an_api_key_pasted_into_an_example_is_flagged_but_not_one_in_recorded_data():
    assert questions("examples/chat.py", f'api_key = "{MADE_UP}"') == ["committed-secret"]
    assert questions("examples/chat.json", f'"api_key": "{MADE_UP}"') == []
