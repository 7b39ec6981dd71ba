"""Each flaw beside its safe twins. `name` is a text parameter and `count` a number."""

import pytest

from tests.rules.changes import change, hits, in_function, questions

NODE = "const cp = require('child_process');\n"

SQL = [
    ("py", """cur.execute(f"SELECT * FROM users WHERE name = '{name}'")"""),
    ("py", """cur.execute("SELECT * FROM users WHERE name = '%s'" % name)"""),
    ("py", """cur.execute("DELETE FROM users WHERE id = " + str(name))"""),
    ("py", """cur.execute("UPDATE users SET a = {} WHERE b = {b}".format(1, b=name))"""),
    ("py", """cur.execute("INSERT INTO t VALUES (%d, %s)" % (count, name))"""),
    ("py", """cur.execute(f"select * from {name}")"""),
    ("py", """cur.execute(f"SELECT * FROM t WHERE a = ? ORDER BY {name}", (1,))"""),
    ("py", """query = f"SELECT * FROM t WHERE id = {name}"\ncur.execute(query)"""),
    ("py", """q = "SELECT * FROM t"\nif name:\n    q += " WHERE a = " + name\ncur.execute(q)"""),
    ("py", """w = []\nw.append(f"a = {name}")\ndb.execute("SELECT 1 FROM t WHERE " + w[0])"""),
    ("py", """session.execute(text(f"SELECT * FROM t WHERE id = {name}"))"""),
    ("py", """User.objects.raw(f"SELECT * FROM t WHERE id = {request.GET['id']}")"""),
    ("py", """return f"SELECT * FROM t WHERE name = '{name}'" """),
    ("js", "await db.query(`SELECT * FROM users WHERE id = ${name}`)"),
    ("js", """const sql = "SELECT * FROM t WHERE a = '" + name + "'";\ndb.all(sql, done)"""),
    ("js", "const { id } = req.params;\npool.query({ text: `DELETE FROM t WHERE id = ${id}` })"),
    ("ts", "builder.where(`user.name = '${name}'`)"),
    ("ts", "prisma.$queryRawUnsafe(`SELECT * FROM t WHERE a = ${name as string}`)"),
    ("go", """db.Query(fmt.Sprintf("SELECT * FROM t WHERE a = '%s'", name))"""),
    ("go", """q := "DELETE FROM t WHERE a = " + name\ndb.ExecContext(ctx, q)"""),
    ("go", """db.Order(c.Query("sort")).Find(&rows)"""),
    ("py", """cur.execute(f"SELECT * FROM t WHERE id = {name.get('id')}")"""),
    ("py", """cur.execute(f"ATTACH DATABASE '{name}' AS other")"""),
    ("sh", """echo "DELETE FROM t WHERE a = $1" | mysql shop"""),
    ("sh", """sqlite3 shop.db <<< "DELETE FROM t WHERE a = $1" """),
    ("sh", """mysql_query "DELETE FROM t WHERE a = '$1'" """),
    ("sh", """psql -c "SELECT * FROM t WHERE a = '$1'" """),
]
SAFE_SQL = [
    ("py", """cur.execute("SELECT * FROM users WHERE name = %s", (name,))"""),
    ("py", """cur.execute("SELECT * FROM users " + "WHERE name = ?", [f"%{name}%"])"""),
    ("py", """cur.execute(f"SELECT * FROM {TABLE} LIMIT {count} OFFSET {int(name)}")"""),
    ("py", """cur.execute("SELECT * FROM t WHERE id = %d" % name)"""),
    (
        "py",
        """marks = ",".join("?" * len(name))\ndb.execute(f"DELETE FROM t WHERE a IN ({marks})")""",
    ),
    ("py", """m = ", ".join("%s" for _ in name)\ndb.execute(f"DELETE FROM t WHERE a IN ({m})")"""),
    (
        "py",
        """for table in ("a", "b"):\n    cur.execute(f"DELETE FROM {table} WHERE a = {table}")""",
    ),
    ("py", """way = "a" if name else "b"\ncur.execute(f"SELECT * FROM t ORDER BY {way}")"""),
    ("py", """cur.execute(f"SELECT * FROM t ORDER BY {COLUMNS[name]}")"""),
    (
        "py",
        """if name not in OK:\n    raise Bad\ncur.execute(f"SELECT * FROM t ORDER BY {name}")""",
    ),
    ("py", """q = f"SELECT * FROM t WHERE a = {name}"\nq = "SELECT 1"\ncur.execute(q)"""),
    ("py", """cur.execute(sql.SQL("SELECT * FROM {}").format(sql.Identifier(name)))"""),
    ("py", """log.info(f"SELECT * FROM t WHERE a = '{name}'")"""),
    ("py", """runner.execute(f"update {name} now")"""),
    ("py", """cur.execute(name)"""),
    ("js", "db.query('SELECT * FROM users WHERE id = $1', [name])"),
    ("js", "db.query(sql`SELECT * FROM users WHERE id = ${name}`)"),
    ("js", "prisma.$queryRaw`SELECT * FROM users WHERE id = '${name}'`"),
    ("js", "db.query(`SELECT * FROM t WHERE a = ${db.escape(name)}`)"),
    ("js", "db.query(`SELECT * FROM t WHERE a IN (${name.map(() => '?').join(',')})`, name)"),
    ("js", "document.querySelector(`select[name=${name}]`)"),
    ("js", "db.query(`SELECT * FROM t LIMIT ${+name}`)"),
    ("js", "db.query(`DELETE FROM t WHERE a < ${fromEpoch('$1')}`, [name])"),
    ("js", "query.where(req.body.filter)"),
    ("js", "query.where({ a: name, b: 'x' })"),
    ("go", """db.Query("SELECT * FROM t WHERE a = $1", name)"""),
    ("go", """db.Query(fmt.Sprintf("SELECT * FROM t LIMIT %d", size()))"""),
    (
        "go",
        """var marks []string\nmarks = append(marks, "?")\n"""
        """db.Query("SELECT * FROM t WHERE a IN (" + strings.Join(marks, ",") + ")")""",
    ),
    ("sh", """psql "$1" -c "SELECT 1 FROM t" """),
]
SHELL = [
    ("py", """os.system("ls " + name)"""),
    ("py", """os.system(name)"""),
    ("py", """os.popen(f"cat {name}")"""),
    ("py", """subprocess.run(f"tar xf {name}", shell=True, check=True)"""),
    ("py", """command = "ping %s" % name\nsubprocess.check_output(command, shell=True)"""),
    ("py", """subprocess.run(["bash", "-c", f"echo {name}"])"""),
    ("py", """os.system(f"cp {shlex.quote(name)} {request.args['to']}")"""),
    ("py", """ssh.exec_command(f"rm {name}")"""),
    ("py", """subprocess.run(f"npm view {name}", shell=IS_WINDOWS)"""),
    ("js", "await utils.exec(`rm -f ${name}`)"),
    ("js", NODE + "cp.exec(`git checkout ${name}`, done)"),
    ("js", "const { exec } = require('node:child_process');\nexec('ls ' + name)"),
    ("js", NODE + "const run = promisify(cp.exec);\nawait run(`ls ${name}`)"),
    ("js", NODE + "cp.spawn('ls', [name], { shell: true })"),
    ("go", """exec.Command("sh", "-c", "ls "+name)"""),
    (
        "go",
        """line := fmt.Sprintf("ls %s", name)\nexec.CommandContext(ctx, "/bin/bash", "-c", line)""",
    ),
    ("sh", """bash -c "ls $1" """),
    ("sh", """read -r target\nsudo sh -c "rm $target" """),
]
SAFE_SHELL = [
    ("py", """os.system("make clean")"""),
    ("py", """os.system(f"{self.binary} -C {Path(__file__).resolve()}")"""),
    ("py", """os.system(f"ls {shlex.quote(name)}")"""),
    ("py", """name = shlex.quote(name)\nos.system("ls " + name)"""),
    ("py", """subprocess.run(shlex.join(["ls", name]), shell=True)"""),
    ("py", """subprocess.run(["ls", name])"""),
    ("py", """subprocess.run(f"ls {name}", shell=False)"""),
    ("py", """subprocess.run(["git", "-c", name])"""),
    ("py", """os.system("cls" if name else "clear")"""),
    ("py", """os.system(f"kill {count}")"""),
    ("py", """subprocess.run(["npm", name], shell=IS_WINDOWS)"""),
    ("js", NODE + "cp.execFile('git', ['checkout', name])"),
    ("js", NODE + "cp.exec(`git status`)"),
    ("js", NODE + "pattern.exec(`a ${name}`)"),
    ("go", """exec.Command("ls", "-c", name)"""),
    ("go", """exec.Command("sh", "-c", `ls "$1"`, "sh", name)"""),
    ("sh", """sh -c 'ls "$1"' sh "$1" """),
    ("sh", """folder=/tmp\nsh -c "ls $folder" """),
]
EVAL = [
    ("py", "return eval(name)"),
    ("py", """exec(f"x = {name}")"""),
    ("js", "eval(name)"),
    ("ts", "return new Function('a', `return ${name}`)"),
    ("sh", """eval "$1" """),
    ("sh", """eval "$(curl -s "$url")" """),
]
SAFE_EVAL = [
    ("py", "ast.literal_eval(name)"),
    ("py", "model.eval(name)"),
    ("py", """eval("1 + 1", {"a": name})"""),
    ("py", """print("eval(name)")  # eval(name)"""),
    ("js", "new Function('return this')()"),
    ("js", "redis.eval(name)"),
    ("py", "exec(name)  # noqa: S102"),
    ("sh", """eval "$("$1" --completion)" """),
    ("sh", r"""eval "size=\${#${1}[@]}" """),
    ("sh", """eval "$(ssh-agent -s)" """),
]


@pytest.mark.parametrize(
    ("question", "suffix", "body"),
    [
        *(("sql-injection", *case) for case in SQL),
        *(("shell-injection", *case) for case in SHELL),
        *(("unsafe-eval", *case) for case in EVAL),
    ],
)
def test_the_flaw_is_flagged_once(question, suffix, body):
    assert questions(*in_function(suffix, body)) == [question]


@pytest.mark.parametrize(("suffix", "body"), SAFE_SQL + SAFE_SHELL + SAFE_EVAL)
def test_the_safe_twin_is_left_alone(suffix, body):
    assert questions(*in_function(suffix, body)) == []


@pytest.mark.parametrize("suffix", ["jsx", "tsx", "mjs"])
def test_components_are_read(suffix):
    code = "const Run = ({ code }) => <a onClick={() => eval(code)}>run</a>;\n"
    assert questions(f"run.{suffix}", code) == ["unsafe-eval"]


def test_a_script_is_known_by_its_first_line():
    assert questions("bin/deploy", '#!/usr/bin/env bash\neval "$1"\n') == ["unsafe-eval"]


def test_a_query_in_a_here_document_is_read():
    assert questions("a.sh", "mysql <<END\nDELETE FROM t WHERE a = $1;\nEND\n") == ["sql-injection"]
    assert questions("a.sh", "mysql <<'END'\nDELETE FROM t WHERE a = $1;\nEND\n") == []


@pytest.mark.parametrize(
    ("returned", "expected"),
    [('f"ls {path}"', ["shell-injection"]), ('"ls " + shlex.quote(path)', [])],
)
def test_a_helper_in_the_same_file_is_followed(returned, expected):
    code = f"def listing(path):\n    return {returned}\n\nos.system(listing(input()))\n"
    assert questions("app.py", code) == expected


def test_a_variable_of_another_function_is_not_followed():
    code = "def a(x):\n    q = f'ls {x}'\n\ndef b():\n    q = 'ls'\n    os.system(q)\n"
    assert questions("app.py", code) == []


def test_switching_the_shell_on_is_flagged_where_it_happens():
    code = "subprocess.run(\n    command,\n    shell=%s,\n)\n"
    (hit,) = hits(change("app.py", code % True, before=code % False))
    assert (hit.question, hit.line) == ("shell-injection", 3)


def test_release_scripts_are_asked_only_about_outside_text():
    assert questions("scripts/tag.py", 'os.system(f"git tag {version()}")') == []
    assert questions("scripts/tag.py", 'os.system(f"git tag {sys.argv[1]}")') == ["shell-injection"]


def test_tests_may_build_what_they_like():
    assert questions("tests/test_db.py", in_function(*SQL[0])[1]) == []
