-- What has changed since version 0.1.0. Rows that it wrote must stay readable.

-- The tables that grow with every call get short keys and compressed JSON. The gateway moves the
-- old rows over when it opens the database, and then drops the old tables: see `conversion.rs`.
ALTER TABLE actions RENAME TO old_actions;
ALTER TABLE audit RENAME TO old_audit;
ALTER TABLE events RENAME TO old_events;

CREATE TABLE organization_numbers (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE
);
INSERT INTO organization_numbers (id) SELECT id FROM organizations ORDER BY id;

-- The journal. Its unique call id is what keeps a write from being claimed twice.
CREATE TABLE actions (
    organization BIGINT NOT NULL,
    id BLOB NOT NULL,
    agent_id BLOB NOT NULL,
    person_id BLOB,
    thread_id BLOB NOT NULL,
    call_id BLOB NOT NULL,
    content BLOB NOT NULL,
    status TEXT NOT NULL,
    -- Neither completed nor failed.
    is_open BOOLEAN NOT NULL,
    -- Its latest review says `not_found`.
    is_ruled_out BOOLEAN NOT NULL DEFAULT FALSE,
    send_deadline BIGINT NOT NULL,
    settled_at BIGINT,
    -- When the caller was handed its result.
    received_at BIGINT,
    retried_by BLOB,
    url_key BLOB,
    -- Of `intent` and `outcome` once they are unpacked.
    bytes BIGINT NOT NULL,
    review TEXT,
    intent BLOB NOT NULL,
    outcome BLOB,
    PRIMARY KEY (organization, id),
    UNIQUE (organization, thread_id, call_id)
);
CREATE INDEX actions_of_thread ON actions (organization, thread_id, id);
CREATE INDEX actions_with_content ON actions (organization, thread_id, content, id);
CREATE INDEX actions_of_agent ON actions (organization, agent_id, id);
CREATE INDEX actions_of_person ON actions (organization, person_id, id) WHERE person_id IS NOT NULL;
CREATE INDEX actions_that_failed ON actions (organization, id) WHERE status = 'failed';
CREATE INDEX actions_still_open ON actions (organization, id) WHERE is_open;
CREATE INDEX actions_with_url ON actions (organization, url_key, id) WHERE url_key IS NOT NULL;

-- Not `WITHOUT ROWID`: SQLite would then walk the whole table in place of a filter's index.
CREATE TABLE audit (
    organization BIGINT NOT NULL,
    id BLOB NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    status TEXT,
    agent_id BLOB,
    person_id BLOB,
    run_id BLOB,
    -- Of `url` without its anchor.
    page_key BLOB,
    bytes BIGINT NOT NULL,
    url TEXT,
    entry BLOB NOT NULL,
    PRIMARY KEY (organization, id)
);
CREATE INDEX audit_of_run ON audit (organization, run_id, id);
CREATE INDEX audit_of_agent ON audit (organization, agent_id, id);
CREATE INDEX audit_of_person ON audit (organization, person_id, id) WHERE person_id IS NOT NULL;
CREATE INDEX audit_with_name ON audit (organization, name, id);
-- A read that completes, which is most entries, adds to none of these.
CREATE INDEX audit_of_kind ON audit (organization, kind, id) WHERE kind <> 'tool_call';
CREATE INDEX audit_with_status ON audit (organization, status, id) WHERE status <> 'completed';
CREATE INDEX audit_of_page ON audit (organization, page_key, id) WHERE page_key IS NOT NULL;

-- Events of one run that follow each other, up to the one numbered `last_id`.
CREATE TABLE event_blocks (
    organization BIGINT NOT NULL,
    run_id BLOB NOT NULL,
    last_id BIGINT NOT NULL,
    event_count BIGINT NOT NULL,
    -- Four bytes for each call that they answer.
    answers BLOB NOT NULL,
    events BLOB NOT NULL,
    PRIMARY KEY (organization, run_id, last_id)
);

ALTER TABLE workspaces ADD COLUMN is_kept_for_unpushed_work BOOLEAN NOT NULL DEFAULT FALSE;

-- Threads whose workspace was deleted, and whose agent has not been told yet.
CREATE TABLE workspace_removals (
    organization_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    was_swept BOOLEAN NOT NULL,
    PRIMARY KEY (organization_id, thread_id)
);

-- What a thread's later writes need to know, such as the head of a pull request that it has read.
CREATE TABLE thread_notes (
    organization_id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    repository_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (organization_id, thread_id, repository_id, name)
);

-- Runs, the journal, the audit trail and usage outlive an agent, and still need its name.
CREATE TABLE deleted_agents (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (organization_id, id)
);

-- A thread that a key selects by name, and the latest run that the name has started.
ALTER TABLE threads ADD COLUMN key_id TEXT;
ALTER TABLE threads ADD COLUMN name TEXT;
ALTER TABLE threads ADD COLUMN run_id TEXT;
CREATE UNIQUE INDEX threads_by_name ON threads (organization_id, key_id, name) WHERE name IS NOT NULL;

-- Where a branch was when its thread took it over.
ALTER TABLE owned_branches ADD COLUMN inherited TEXT;
-- The ids of others' commits that its owner's pushes took in, between spaces.
ALTER TABLE owned_branches ADD COLUMN foreign_commits TEXT NOT NULL DEFAULT '';

-- When the caller was handed a denial.
ALTER TABLE approvals ADD COLUMN received_at BIGINT;
-- A digest of the facts that an approval is bound to without showing them.
ALTER TABLE approvals ADD COLUMN unseen_facts TEXT;
-- A later run of the thread that has asked for the same write.
ALTER TABLE approvals ADD COLUMN later_run_id TEXT;
-- The call as it was sent, and when the agent was told what came of it.
ALTER TABLE approvals ADD COLUMN sent_call TEXT;
ALTER TABLE approvals ADD COLUMN reported_at BIGINT;

-- The whole of a diff that an approval's preview has cut.
CREATE TABLE approval_diffs (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    diff TEXT NOT NULL,
    PRIMARY KEY (organization_id, id)
);

-- Their URLs and signing secrets are in `secrets`.
CREATE TABLE notifiers (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    version BIGINT NOT NULL,
    enabled BOOLEAN NOT NULL,
    -- Until when one node has its turn, and until when none should take one.
    leased_until BIGINT NOT NULL,
    paused_until BIGINT NOT NULL,
    -- In a row.
    failures BIGINT NOT NULL,
    last_delivered_at BIGINT,
    last_failure TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    settings TEXT NOT NULL,
    PRIMARY KEY (organization_id, id)
);

-- What each notifier has yet to deliver.
CREATE TABLE notices (
    organization_id TEXT NOT NULL,
    notifier_id TEXT NOT NULL,
    id TEXT NOT NULL,
    thread_id TEXT,
    refusals BIGINT NOT NULL,
    news TEXT NOT NULL,
    PRIMARY KEY (organization_id, notifier_id, id)
);

-- Version 0.1.0 left approvals open after their agent or run was stopped.
UPDATE approvals SET status = 'expired'
WHERE status IN ('pending', 'approved') AND action_id IS NULL AND (
    NOT EXISTS (
        SELECT 1 FROM agents
        WHERE agents.organization_id = approvals.organization_id AND agents.id = approvals.agent_id
    ) OR EXISTS (
        SELECT 1 FROM runs
        WHERE runs.organization_id = approvals.organization_id AND runs.id = approvals.run_id
            AND runs.status IN ('cancelled', 'failed')
    )
);

-- What an inbox filters by. The repository's name is in lower case. The conversion fills these and
-- `reported_at`, a few rows at a time.
ALTER TABLE approvals ADD COLUMN tool TEXT;
ALTER TABLE approvals ADD COLUMN repository TEXT;

-- Withdrawing one deletes its row. One without `expires_at` ends with its run.
CREATE TABLE standing_approvals (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    approval_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    agent_name TEXT,
    thread_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    scope TEXT NOT NULL,
    tool TEXT NOT NULL,
    repository_id BIGINT,
    repository TEXT,
    branch TEXT,
    rule TEXT,
    approved_by TEXT NOT NULL,
    approved_by_name TEXT,
    expires_at BIGINT,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (organization_id, id),
    UNIQUE (organization_id, approval_id)
);
CREATE INDEX standing_approvals_by_thread ON standing_approvals (organization_id, thread_id, id);

-- Version 0.1.0 kept an approval under `once` as a mark on each run: approved/TOOL/REPOSITORY/ID.
-- The latest of those runs keeps it, unless this is a backup. The conversion adds its tool and repository.
INSERT INTO standing_approvals (
    organization_id, id, approval_id, agent_id, thread_id, run_id, scope, tool, repository_id,
    approved_by, created_at
)
SELECT
    approvals.organization_id, 'sta_' || substr(id, 5), id, agent_id, thread_id, marks.run_id, 'tool',
    '', json_extract(request, '$.repositoryId'), json_extract(decision, '$.by'), created_at
FROM (
    SELECT organization_id, mark, max(run_id) AS run_id FROM run_marks
    WHERE mark LIKE 'approved/%' GROUP BY organization_id, mark
) AS marks
JOIN approvals ON approvals.organization_id = marks.organization_id AND approvals.id = substr(mark, -36)
WHERE status = 'approved' AND NOT EXISTS (SELECT 1 FROM restores);
DELETE FROM run_marks WHERE mark LIKE 'approved/%';

-- `agent_ids`, `account` and `group_names` are JSON. `stable_id` is the part of `account` that says who it is.
CREATE TABLE people (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    github_login TEXT,
    email TEXT,
    role TEXT,
    agent_ids TEXT NOT NULL,
    enabled BOOLEAN NOT NULL,
    stable_id TEXT,
    account TEXT,
    group_names TEXT NOT NULL,
    last_signed_in_at BIGINT,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (organization_id, id),
    UNIQUE (github_login, organization_id),
    UNIQUE (email, organization_id),
    UNIQUE (stable_id, organization_id)
);

-- The audit trail outlives a person, and still needs their name.
CREATE TABLE deleted_people (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (organization_id, id)
);

CREATE TABLE group_mappings (
    organization_id TEXT NOT NULL,
    id TEXT NOT NULL,
    group_name TEXT NOT NULL,
    role TEXT NOT NULL,
    agent_ids TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (organization_id, id),
    UNIQUE (organization_id, group_name)
);

-- A person's token is an agent key that names them.
ALTER TABLE keys ADD COLUMN person_id TEXT;
CREATE INDEX keys_by_person ON keys (organization_id, person_id) WHERE person_id IS NOT NULL;

-- Work belongs to its person. Their named threads have no `key_id`, so they outlast each token.
ALTER TABLE threads ADD COLUMN person_id TEXT;
CREATE UNIQUE INDEX threads_by_persons_name ON threads (organization_id, person_id, agent_id, name)
    WHERE person_id IS NOT NULL AND name IS NOT NULL;
ALTER TABLE runs ADD COLUMN person_id TEXT;
ALTER TABLE runs ADD COLUMN person_name TEXT;
CREATE INDEX runs_by_person ON runs (organization_id, person_id, id) WHERE person_id IS NOT NULL;
ALTER TABLE approvals ADD COLUMN person_id TEXT;
ALTER TABLE approvals ADD COLUMN first_approval TEXT;
CREATE INDEX approvals_by_person ON approvals (organization_id, person_id, id) WHERE person_id IS NOT NULL;
ALTER TABLE standing_approvals ADD COLUMN person_id TEXT;
ALTER TABLE standing_approvals ADD COLUMN person_name TEXT;

-- `record` is JSON. Only a device's code has a `user_code`.
CREATE TABLE oauth_codes (
    digest TEXT PRIMARY KEY NOT NULL,
    user_code TEXT UNIQUE,
    record TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX oauth_codes_by_expiry ON oauth_codes (expires_at);

-- One for each person's token. `rotation` is JSON, and says which refresh tokens are good.
CREATE TABLE logins (
    family TEXT PRIMARY KEY NOT NULL,
    organization_id TEXT NOT NULL,
    key_id TEXT NOT NULL,
    client TEXT NOT NULL,
    rotation TEXT NOT NULL,
    serial BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE access_tokens (
    digest TEXT PRIMARY KEY NOT NULL,
    organization_id TEXT NOT NULL,
    key_id TEXT NOT NULL,
    serial BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (organization_id, key_id, serial)
);

-- `digest` stands for a caller and their idempotency key. `outcome` is JSON.
CREATE TABLE creations (
    organization_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    request TEXT NOT NULL,
    outcome TEXT,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (organization_id, digest)
);
CREATE INDEX creations_by_expiry ON creations (expires_at);

ALTER TABLE keys ADD COLUMN expires_at BIGINT;
ALTER TABLE keys ADD COLUMN last_used_at BIGINT;

-- A session is a key's or a person's.
ALTER TABLE sign_ins RENAME COLUMN key_id TO holder_id;
