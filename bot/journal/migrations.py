"""The journal's schema. Migration N takes it to version N; released ones never change."""


def _revising(part: str, table: str, only_updates: str = "") -> str:
    """Random, since a count would come round again after a rollback."""
    return "".join(
        f"CREATE TRIGGER {table}_{change.lower()} AFTER {change} ON {table}"
        f" {only_updates * (change == 'UPDATE')}"
        f" BEGIN UPDATE revisions SET {part} = random(); END;"
        for change in ("INSERT", "UPDATE", "DELETE")
    )


MIGRATIONS = (
    """
    CREATE TABLE projects (
        id INTEGER PRIMARY KEY, git_dir TEXT NOT NULL UNIQUE, name TEXT NOT NULL
    );

    CREATE TABLE marks (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

    CREATE TABLE events (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, project INTEGER NOT NULL,
        subject TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
        actor TEXT NOT NULL, actor_name TEXT NOT NULL, surface TEXT NOT NULL, route TEXT NOT NULL,
        cause TEXT UNIQUE
    );
    CREATE INDEX events_by_subject ON events (subject, project);

    CREATE TABLE readings (
        project INTEGER NOT NULL, work TEXT NOT NULL, start TEXT NOT NULL, head TEXT NOT NULL,
        rules INTEGER NOT NULL, unread TEXT NOT NULL, PRIMARY KEY (project, work)
    ) WITHOUT ROWID;

    CREATE TABLE findings (
        number INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER NOT NULL, work TEXT NOT NULL,
        head TEXT NOT NULL, state TEXT NOT NULL, question TEXT NOT NULL, path TEXT NOT NULL,
        line INTEGER NOT NULL, excerpt TEXT NOT NULL, scope TEXT NOT NULL, code_hash TEXT NOT NULL,
        source TEXT NOT NULL
    );
    CREATE INDEX findings_by_state ON findings (project, state);
    CREATE INDEX findings_by_work ON findings (project, work);
    CREATE INDEX findings_by_code ON findings (project, code_hash);

    CREATE TABLE warnings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER NOT NULL, collisions TEXT NOT NULL,
        cleared_at REAL, replaced INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX warnings_by_project ON warnings (project, cleared_at);

    CREATE TABLE inbox (
        id INTEGER PRIMARY KEY, surface TEXT NOT NULL, key TEXT NOT NULL, waiting TEXT,
        UNIQUE (key, surface)
    );
    CREATE INDEX inbox_waiting ON inbox (surface) WHERE waiting IS NOT NULL;

    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, surface TEXT NOT NULL,
        lane TEXT NOT NULL, address TEXT NOT NULL, reply INTEGER NOT NULL,
        finding INTEGER, card TEXT NOT NULL, shown TEXT, message TEXT,
        state TEXT NOT NULL, tried_at REAL
    );
    CREATE INDEX outbox_waiting ON outbox (surface) WHERE state = 'waiting';
    CREATE INDEX outbox_by_message ON outbox (surface, message) WHERE finding IS NOT NULL;
    CREATE INDEX outbox_by_finding ON outbox (finding) WHERE finding IS NOT NULL;
    """,
    """
    CREATE TABLE check_results (
        project INTEGER NOT NULL, tree TEXT NOT NULL, command_hash TEXT NOT NULL,
        result TEXT NOT NULL, output TEXT NOT NULL, seconds REAL NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (project, tree, command_hash)
    );

    CREATE TABLE check_runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, project INTEGER NOT NULL,
        head TEXT NOT NULL, facts TEXT NOT NULL, outcome TEXT, cause TEXT UNIQUE
    );
    CREATE INDEX check_runs_by_head ON check_runs (project, head);
    CREATE INDEX check_runs_waiting ON check_runs (id) WHERE outcome IS NULL;

    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, project INTEGER NOT NULL,
        state TEXT NOT NULL, effort TEXT NOT NULL, changed_at REAL NOT NULL, facts TEXT NOT NULL,
        cause TEXT UNIQUE
    );
    CREATE INDEX tasks_by_state ON tasks (state);
    CREATE INDEX tasks_by_project ON tasks (project, changed_at);
    CREATE INDEX tasks_by_effort ON tasks (effort);
    CREATE INDEX tasks_uncleaned ON tasks (project) WHERE NOT json_extract(facts, '$.cleaned');

    CREATE TABLE task_log (
        id INTEGER PRIMARY KEY, task INTEGER NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX task_log_by_task ON task_log (task);

    CREATE TABLE spend (
        at REAL NOT NULL, project INTEGER NOT NULL, task INTEGER NOT NULL, model TEXT NOT NULL,
        billing TEXT NOT NULL, dollars REAL, input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL
    );
    CREATE INDEX spend_by_time ON spend (at);

    ALTER TABLE outbox ADD COLUMN task INTEGER;
    ALTER TABLE outbox ADD COLUMN under TEXT;
    CREATE INDEX outbox_by_task ON outbox (surface, message) WHERE task IS NOT NULL;
    """,
    """
    CREATE TABLE pulls (
        project INTEGER NOT NULL, number INTEGER NOT NULL, state TEXT NOT NULL,
        branch TEXT NOT NULL, head TEXT NOT NULL, facts TEXT NOT NULL, reviews TEXT,
        reviews_at REAL NOT NULL, PRIMARY KEY (project, number)
    );
    CREATE INDEX pulls_by_state ON pulls (project, state, head);

    CREATE TABLE fork_heads (
        project INTEGER NOT NULL, head TEXT NOT NULL, PRIMARY KEY (project, head)
    ) WITHOUT ROWID;

    CREATE TABLE ci (
        project INTEGER NOT NULL, head TEXT NOT NULL, jobs TEXT NOT NULL, first_at REAL NOT NULL,
        at REAL NOT NULL, PRIMARY KEY (project, head)
    );

    CREATE TABLE errands (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER NOT NULL, kind TEXT NOT NULL,
        facts TEXT NOT NULL, outcome TEXT, cause TEXT UNIQUE
    );
    CREATE INDEX errands_waiting ON errands (id) WHERE outcome IS NULL;

    CREATE TABLE proposals (
        id INTEGER PRIMARY KEY, project INTEGER NOT NULL, key TEXT NOT NULL, state TEXT NOT NULL,
        facts TEXT NOT NULL, UNIQUE (project, key)
    );
    CREATE INDEX proposals_by_state ON proposals (project, state);

    CREATE TABLE watches (
        project INTEGER NOT NULL, name TEXT NOT NULL, facts TEXT NOT NULL,
        PRIMARY KEY (project, name)
    );

    CREATE TABLE looks (
        id INTEGER PRIMARY KEY, project INTEGER NOT NULL, watch TEXT NOT NULL, at REAL NOT NULL,
        result TEXT NOT NULL, outcome TEXT NOT NULL, reason TEXT NOT NULL
    );
    CREATE INDEX looks_by_watch ON looks (project, watch);

    CREATE TABLE sightings (
        id INTEGER PRIMARY KEY, project INTEGER NOT NULL, watch TEXT NOT NULL, key TEXT NOT NULL,
        thing TEXT NOT NULL, state TEXT NOT NULL, waiting INTEGER NOT NULL, task INTEGER,
        facts TEXT NOT NULL, UNIQUE (project, watch, key)
    );
    CREATE INDEX sightings_by_thing ON sightings (project, watch, thing);
    CREATE INDEX sightings_by_state ON sightings (project, watch, state, task);

    ALTER TABLE outbox ADD COLUMN proposal INTEGER;
    CREATE INDEX outbox_by_proposal ON outbox (surface, message) WHERE proposal IS NOT NULL;
    """,
    """
    ALTER TABLE spend ADD COLUMN purpose TEXT NOT NULL DEFAULT 'agent';

    ALTER TABLE findings ADD COLUMN start TEXT NOT NULL DEFAULT '';
    ALTER TABLE findings ADD COLUMN opinion TEXT;
    CREATE INDEX findings_by_question ON findings (project, question);

    CREATE TABLE judgements (
        project INTEGER NOT NULL, work TEXT NOT NULL, facts TEXT NOT NULL,
        PRIMARY KEY (project, work)
    );

    CREATE TABLE suggestions (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, state TEXT NOT NULL, facts TEXT NOT NULL,
        cause TEXT UNIQUE
    );
    """,
    """
    CREATE TABLE contests (
        id INTEGER PRIMARY KEY, project INTEGER NOT NULL, kind TEXT NOT NULL, facts TEXT NOT NULL,
        cause TEXT UNIQUE
    );
    CREATE INDEX contests_by_project ON contests (project, kind);
    CREATE INDEX tasks_by_contest ON tasks (json_extract(facts, '$.contest'));

    ALTER TABLE outbox ADD COLUMN race INTEGER;
    CREATE INDEX outbox_by_race ON outbox (surface, message) WHERE race IS NOT NULL;

    CREATE TABLE landings (
        project INTEGER NOT NULL, arrival TEXT NOT NULL, task INTEGER NOT NULL, at REAL NOT NULL,
        author TEXT NOT NULL, pull INTEGER NOT NULL, commits TEXT NOT NULL, reverted_at REAL,
        PRIMARY KEY (project, task, arrival)
    );

    CREATE TABLE reverts (
        project INTEGER NOT NULL, arrival TEXT NOT NULL, revert TEXT NOT NULL,
        target TEXT NOT NULL, at REAL NOT NULL, PRIMARY KEY (project, revert, target)
    );

    -- A re-run replaces a commit's row in ci. That it was red once must outlast that.
    CREATE TABLE once_red (head TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TRIGGER ci_replaced BEFORE UPDATE ON ci BEGIN
        INSERT INTO once_red SELECT old.head WHERE old.head NOT IN once_red AND EXISTS
            (SELECT 1 FROM json_each(old.jobs) WHERE json_extract(value, '$[1]') = 'red');
    END;
    """,
    f"""
    CREATE TABLE revisions (checks, findings, judgements, pulls, readings, tasks, warnings);
    INSERT INTO revisions VALUES (0, 0, 0, 0, 0, 0, 0);
    {_revising("checks", "check_results")}
    {_revising("checks", "check_runs")}
    {_revising("checks", "ci")}
    {_revising("findings", "findings")}
    {_revising("judgements", "judgements")}
    {_revising("pulls", "pulls")}
    {_revising("readings", "readings")}
    {_revising("tasks", "tasks", "WHEN old.state != 'working' OR new.state != 'working'")}
    {_revising("tasks", "landings")}
    {_revising("warnings", "warnings")}

    -- Findings also have a revision for each page of 500, since old ones seldom change.
    CREATE TABLE finding_pages (page INTEGER PRIMARY KEY, revision INTEGER NOT NULL);
    INSERT INTO finding_pages SELECT number / 500, random() FROM findings GROUP BY 1;
    CREATE TRIGGER finding_changed AFTER UPDATE ON findings
        BEGIN REPLACE INTO finding_pages VALUES (new.number / 500, random()); END;
    CREATE TRIGGER said_of_a_finding AFTER INSERT ON events WHEN new.subject GLOB 'F[0-9]*' BEGIN
        UPDATE revisions SET findings = random();
        REPLACE INTO finding_pages VALUES (CAST(substr(new.subject, 2) AS INT) / 500, random());
    END;

    CREATE INDEX events_by_time ON events (at);
    CREATE INDEX tasks_in_checkout ON tasks (project)
        WHERE json_extract(facts, '$.workspace') = 'checkout';
    CREATE INDEX landings_by_time ON landings (project, task, at);
    CREATE INDEX findings_by_head ON findings (project, question, head);
    DROP INDEX findings_by_question;
    """,
)
