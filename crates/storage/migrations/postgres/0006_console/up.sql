-- Each insert clears out what has expired, so both tables stay small.

CREATE TABLE operator_links (
    digest TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sign_ins (
    digest TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    organization_id TEXT COLLATE "C" NOT NULL,
    key_id TEXT COLLATE "C" NOT NULL,
    is_operator BOOLEAN NOT NULL,
    expires_at BIGINT NOT NULL
);
