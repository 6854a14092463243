-- JSON columns are `json`, not `jsonb`: the order of members matters, and SQL seldom looks inside.
-- Tables that unfinished work passes through are vacuumed at a fixed count of dead rows. By default that
-- count, and so the dead part of their indexes, would grow with the history.

CREATE TYPE role AS ENUM ('viewer', 'user', 'admin');
-- Each includes those before it.
CREATE TYPE scope AS ENUM ('metrics', 'read', 'write', 'account', 'admin');
CREATE TYPE state AS ENUM ('queued', 'running', 'done');
-- In rising precedence.
CREATE TYPE verdict AS ENUM ('skipped', 'passed', 'inconclusive', 'error', 'failed', 'cancelled');
-- An abandoned attempt no longer counts for its job, but its processes may still be alive.
CREATE TYPE attempt_state AS ENUM ('offered', 'running', 'abandoned', 'done');
CREATE TYPE trigger_kind AS ENUM ('webhook', 'poll', 'cron');
CREATE TYPE firing_cause AS ENUM ('webhook', 'poll', 'cron', 'manual', 'resume');
CREATE TYPE delivery_kind AS ENUM ('status', 'notify');
CREATE TYPE delivery_state AS ENUM ('waiting', 'due', 'delivered', 'failed', 'dropped');

-- Leases run on `uptime_ms`, which advances only while a server is up.
CREATE TABLE farm (
	only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
	uptime_ms bigint NOT NULL DEFAULT 0,
	ticked_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO farm DEFAULT VALUES;

CREATE TABLE users (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name text NOT NULL UNIQUE,
	role role NOT NULL,
	disabled boolean NOT NULL DEFAULT false,
	password text, -- its Argon2id hash
	weight bigint NOT NULL DEFAULT 1 CHECK (weight > 0),
	-- Null is no limit.
	max_jobs bigint,
	max_devices bigint,
	max_storage bigint,
	created_at timestamptz NOT NULL DEFAULT now()
);

-- Bearer tokens, and the cookies of sessions.
CREATE TABLE tokens (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	sha256 text NOT NULL UNIQUE,
	kind text NOT NULL DEFAULT 'user' CHECK (kind IN ('user', 'agent', 'session')),
	user_id bigint REFERENCES users, -- null for an agent that serves everyone
	name text,
	scope scope NOT NULL DEFAULT 'admin', -- its user's role limits it too
	parent_id bigint REFERENCES tokens ON DELETE CASCADE, -- the token that a session was made from
	created_at timestamptz NOT NULL DEFAULT now(),
	expires_at timestamptz,
	used_at timestamptz
);

-- Every submission adds a row and only admins read them, so it has no index for its filters.
CREATE TABLE audit (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	at timestamptz NOT NULL DEFAULT now(),
	user_id bigint,
	token_id bigint,
	address text,
	request text,
	action text NOT NULL,
	subject text,
	detail text
);

CREATE TABLE workers (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name text NOT NULL UNIQUE,
	identity_sha256 text NOT NULL UNIQUE,
	session_sha256 text NOT NULL UNIQUE,
	token_id bigint, -- that it joined with
	owner_id bigint REFERENCES users, -- the one user whose jobs it takes
	version text NOT NULL,
	slots bigint NOT NULL,
	facts json NOT NULL,
	devices json,
	drain_reason text, -- while set, and until `drained_until` if that is, it is given no job
	drained_until timestamptz,
	trouble text, -- why its agent can take no work
	departed boolean NOT NULL DEFAULT false,
	seen_at timestamptz NOT NULL,
	seen_uptime_ms bigint NOT NULL
) WITH (fillfactor = 50);

-- A job file with a name. A row is one version, and never changes but to be retired.
CREATE TABLE recipes (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name text NOT NULL,
	version bigint NOT NULL,
	owner_id bigint REFERENCES users, -- null for one that is built in
	author_id bigint REFERENCES users, -- who saved this version
	job_file bytea NOT NULL,
	description text,
	params json NOT NULL,
	retired boolean NOT NULL DEFAULT false, -- it stays so that its number is not used again
	created_at timestamptz NOT NULL DEFAULT now(),
	UNIQUE (name, version)
);

CREATE TABLE runs (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	user_id bigint NOT NULL REFERENCES users,
	name text NOT NULL,
	params json NOT NULL,
	state state NOT NULL DEFAULT 'queued',
	verdict verdict,
	reason text,
	resumed_from bigint,
	recipe text,
	recipe_version bigint,
	trigger_id bigint,
	private boolean NOT NULL DEFAULT false,
	staged boolean NOT NULL, -- a job's end may free other jobs or a workspace, or prove a control arm
	pinned boolean NOT NULL DEFAULT false,
	measured boolean NOT NULL DEFAULT false, -- it has been entered in `holdings`
	logs_removed_at timestamptz,
	artifacts_removed_at timestamptz,
	-- How many of its jobs stand where.
	queued bigint NOT NULL CHECK (queued >= 0),
	running bigint NOT NULL DEFAULT 0 CHECK (running >= 0),
	skipped bigint NOT NULL DEFAULT 0,
	passed bigint NOT NULL DEFAULT 0,
	inconclusive bigint NOT NULL DEFAULT 0,
	error bigint NOT NULL DEFAULT 0,
	failed bigint NOT NULL DEFAULT 0,
	cancelled bigint NOT NULL DEFAULT 0,
	created_at timestamptz NOT NULL DEFAULT clock_timestamp(), -- so that it rises with the id
	started_at timestamptz,
	finished_at timestamptz,
	CHECK ((state = 'done') = (verdict IS NOT NULL))
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX runs_unmeasured ON runs (id) WHERE NOT measured;
-- These order by `id + 0`, which the primary key cannot serve. Else the planner may walk that in search
-- of a rare value.
CREATE INDEX runs_by_recipe ON runs (recipe, (id + 0)) WHERE recipe IS NOT NULL;
CREATE INDEX runs_by_user ON runs (user_id, (id + 0));
CREATE INDEX runs_by_name ON runs (name, (id + 0));
CREATE INDEX runs_by_state ON runs (state, (id + 0));
CREATE INDEX runs_by_verdict ON runs (verdict, (id + 0)) WHERE verdict IS NOT NULL;
CREATE INDEX runs_by_time ON runs (created_at);

-- What was sent. It is apart from `runs`, whose rows are rewritten as jobs end.
CREATE TABLE submissions (
	run_id bigint PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
	user_id bigint NOT NULL,
	job_file bytea NOT NULL,
	params json NOT NULL, -- those that were given, without defaults
	upload json,
	idempotency_key text,
	fingerprint text
);
CREATE UNIQUE INDEX submissions_by_key ON submissions (user_id, idempotency_key)
	WHERE idempotency_key IS NOT NULL;

-- One user's jobs that have one priority, and ask the same of a worker.
CREATE TABLE lanes (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	user_id bigint NOT NULL REFERENCES users,
	demand_sha256 text NOT NULL,
	demand json NOT NULL,
	priority bigint NOT NULL,
	urgent boolean NOT NULL, -- its priority counts against other users' jobs too
	UNIQUE (user_id, demand_sha256, priority, urgent)
);

-- What a worker runs. Repeats of a job share one.
CREATE TABLE plans (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
	name text NOT NULL,
	matrix json NOT NULL,
	repeats bigint NOT NULL,
	control boolean NOT NULL,
	needs json,
	inputs json,
	workspace text,
	blocked boolean NOT NULL, -- it waits for a source, or for other jobs
	retries bigint NOT NULL,
	overlap boolean NOT NULL,
	step_names json NOT NULL,
	plan json NOT NULL
);
CREATE INDEX plans_by_run ON plans (run_id);

CREATE TABLE jobs (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
	plan_id bigint NOT NULL,
	lane_id bigint NOT NULL,
	repeat bigint NOT NULL,
	blocked boolean NOT NULL,
	resumed_steps json, -- those that passed in the job that it resumes
	carried_from bigint, -- the job whose result a resume has taken over
	fault_shown boolean NOT NULL DEFAULT false, -- a control job that failed as it should
	state state NOT NULL DEFAULT 'queued',
	verdict verdict,
	reason text,
	attempt bigint NOT NULL DEFAULT 0, -- the number of its latest
	finished_at timestamptz,
	CHECK ((state = 'done') = (verdict IS NOT NULL))
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX jobs_by_run ON jobs (run_id, id);
CREATE INDEX jobs_unfinished ON jobs (run_id, state, blocked, id) WHERE state <> 'done';

-- The queue: jobs that could start now, and are not on offer.
CREATE TABLE ready (
	lane_id bigint NOT NULL,
	job_id bigint NOT NULL UNIQUE,
	PRIMARY KEY (lane_id, job_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000,
	vacuum_truncate = false);

CREATE TABLE attempts (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	job_id bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
	number bigint NOT NULL,
	run_id bigint NOT NULL,
	user_id bigint NOT NULL,
	worker_id bigint NOT NULL,
	worker text NOT NULL, -- its name, which outlives it
	state attempt_state NOT NULL DEFAULT 'offered',
	workspace_id bigint, -- null in a fresh one
	devices json, -- those that it holds or held
	device_arch text,
	kind text NOT NULL DEFAULT 'cpu', -- of those devices
	device_count bigint NOT NULL DEFAULT 0,
	cpus bigint NOT NULL DEFAULT 0,
	memory_mb bigint NOT NULL DEFAULT 0,
	stop_reason text, -- set once it is to be stopped
	facts json NOT NULL, -- the worker's, at the time
	revision bigint NOT NULL DEFAULT 0,
	status json,
	started_at timestamptz NOT NULL DEFAULT now(), -- while on offer, when the offer was made
	finished_at timestamptz, -- when it stopped counting as running
	UNIQUE (job_id, number)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX attempts_unfinished ON attempts (worker_id) WHERE state <> 'done';
CREATE INDEX attempts_by_worker ON attempts (worker, run_id) WHERE state <> 'offered';
CREATE INDEX attempts_usage ON attempts (finished_at) INCLUDE (started_at, user_id, kind, device_count)
	WHERE finished_at IS NOT NULL;
CREATE UNIQUE INDEX attempts_one_a_workspace ON attempts (workspace_id)
	WHERE state <> 'done' AND workspace_id IS NOT NULL;

-- The device time of finished attempts, for fair shares. A user's is spread over a few rows, so that
-- jobs that end together do not wait for each other's commits.
CREATE TABLE device_time (
	user_id bigint NOT NULL,
	kind text NOT NULL,
	shard bigint NOT NULL,
	recent_ms float8 NOT NULL, -- as it had faded by `at`
	total_ms float8 NOT NULL,
	last_ms float8 NOT NULL, -- how long the latest attempt ran
	at timestamptz NOT NULL,
	PRIMARY KEY (user_id, kind, shard)
) WITH (fillfactor = 20);

CREATE FUNCTION ms(span interval) RETURNS float8 IMMUTABLE LANGUAGE sql
AS 'SELECT greatest(0, 1000 * date_part(''epoch'', span))';
-- What is left of 1 after that long.
CREATE FUNCTION faded(age_ms float8, half_life_ms float8) RETURNS float8 IMMUTABLE LANGUAGE sql
AS 'SELECT 0.5::float8 ^ least(age_ms / half_life_ms, 60)';

CREATE TABLE log_streams (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	attempt_id bigint NOT NULL REFERENCES attempts ON DELETE CASCADE,
	name text NOT NULL,
	UNIQUE (attempt_id, name)
);

-- Keyed by where each ends, so that a stream's size is one index lookup.
CREATE TABLE log_chunks (
	stream_id bigint NOT NULL REFERENCES log_streams ON DELETE CASCADE,
	end_offset bigint NOT NULL,
	size bigint NOT NULL,
	feeds bigint NOT NULL DEFAULT 0, -- how many line feeds the stream has up to its end
	packed bytea NOT NULL, -- one zstd frame
	PRIMARY KEY (stream_id, end_offset)
);
ALTER TABLE log_chunks ALTER packed SET STORAGE EXTERNAL;

-- What the blob store holds.
CREATE TABLE blobs (
	sha256 text PRIMARY KEY,
	size bigint NOT NULL,
	doubted_at timestamptz DEFAULT now() -- since then, it may be that nothing refers to it
);
CREATE INDEX blobs_doubted ON blobs (doubted_at) WHERE doubted_at IS NOT NULL;

-- What the store may hold besides: blobs that are being written, or are to be deleted.
CREATE TABLE loose_blobs (
	sha256 text PRIMARY KEY,
	claimed_at timestamptz NOT NULL
);

-- Whose attempts have sent a blob's bytes. Knowing its hash does not let anyone else publish it.
CREATE TABLE blob_senders (
	sha256 text NOT NULL REFERENCES blobs ON DELETE CASCADE,
	user_id bigint NOT NULL,
	PRIMARY KEY (sha256, user_id)
);

-- A run's upload, and the packs of its sources.
CREATE TABLE run_blobs (
	run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
	sha256 text NOT NULL REFERENCES blobs,
	PRIMARY KEY (run_id, sha256)
);
CREATE INDEX run_blobs_by_blob ON run_blobs (sha256);

-- What finished runs keep, for retention to choose from. A row goes once its bytes have.
CREATE TABLE holdings (
	kind text NOT NULL CHECK (kind IN ('logs', 'artifacts')),
	run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
	size bigint NOT NULL,
	doomed boolean NOT NULL DEFAULT false,
	PRIMARY KEY (kind, run_id)
);
CREATE INDEX holdings_doomed ON holdings (kind, run_id) WHERE doomed;

CREATE TABLE artifacts (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	attempt_id bigint NOT NULL REFERENCES attempts ON DELETE CASCADE,
	path text COLLATE "C" NOT NULL,
	step text NOT NULL,
	mode bigint NOT NULL,
	sha256 text REFERENCES blobs,
	link text,
	UNIQUE (attempt_id, path),
	CHECK ((sha256 IS NULL) <> (link IS NULL))
);
CREATE INDEX artifacts_by_blob ON artifacts (sha256, attempt_id);

-- What counts against quotas: each attempt's artifacts, those on their way too, and each run's upload.
CREATE TABLE storage (
	run_id bigint NOT NULL,
	attempt_id bigint NOT NULL, -- 0 for the upload
	user_id bigint NOT NULL,
	size bigint NOT NULL,
	PRIMARY KEY (run_id, attempt_id)
);
CREATE INDEX storage_by_user ON storage (user_id) INCLUDE (size);

-- The key that seals these is not in the database.
CREATE TABLE secrets (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	user_id bigint NOT NULL REFERENCES users,
	name text NOT NULL,
	sealed bytea NOT NULL,
	updated_at timestamptz NOT NULL DEFAULT now(),
	UNIQUE (user_id, name)
);

-- A ref of a repository, resolved once for a run. It ends with `checkouts`, or with a verdict.
CREATE TABLE sources (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
	git text NOT NULL,
	ref text NOT NULL, -- empty for HEAD
	secret text,
	submodules boolean NOT NULL,
	pending boolean NOT NULL DEFAULT true,
	commit text,
	checkouts json,
	verdict verdict,
	reason text,
	UNIQUE (run_id, git, ref)
);
CREATE INDEX sources_pending ON sources (id) WHERE pending;

CREATE TABLE plan_sources (
	plan_id bigint NOT NULL REFERENCES plans ON DELETE CASCADE,
	name text NOT NULL,
	source_id bigint NOT NULL,
	PRIMARY KEY (plan_id, name)
);

-- A kept workspace has a name. One without is that of a job that did not pass, held for a resume.
CREATE TABLE workspaces (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	user_id bigint NOT NULL REFERENCES users,
	worker_id bigint NOT NULL REFERENCES workers ON DELETE CASCADE,
	name text,
	site text NOT NULL, -- under the agent's folder
	run_id bigint, -- that holds it
	job_id bigint, -- that used it last
	size bigint,
	used_at timestamptz NOT NULL DEFAULT now(),
	expires_at timestamptz, -- from then on it is out of use, and its worker is to remove it
	UNIQUE (user_id, name, worker_id)
);
CREATE INDEX workspaces_held ON workspaces (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX workspaces_expiring ON workspaces (worker_id, expires_at) WHERE expires_at IS NOT NULL;

-- A row for each device that an unfinished attempt holds, so that none can be granted twice.
CREATE TABLE device_leases (
	worker_id bigint NOT NULL,
	kind text NOT NULL,
	device bigint NOT NULL,
	attempt_id bigint NOT NULL REFERENCES attempts ON DELETE CASCADE,
	PRIMARY KEY (worker_id, kind, device)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX device_leases_by_attempt ON device_leases (attempt_id);

CREATE TABLE triggers (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	user_id bigint NOT NULL REFERENCES users,
	name text NOT NULL,
	kind trigger_kind NOT NULL,
	settings json NOT NULL,
	hook_sealed bytea NOT NULL, -- empty when it needs none
	notify_sealed bytea NOT NULL, -- likewise
	heads json, -- {REF: ID} at its last poll; null before the first
	revision bigint NOT NULL DEFAULT 0, -- rises with each change of `settings` or `heads`
	due_at timestamptz, -- its next poll or scheduled firing
	checked_at timestamptz,
	error text,
	created_at timestamptz NOT NULL DEFAULT now(),
	UNIQUE (user_id, name)
);
CREATE INDEX triggers_due ON triggers (kind, due_at) WHERE due_at IS NOT NULL;

-- A reason for a run. It stops being pending in the transaction that makes the run.
CREATE TABLE firings (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	trigger_id bigint NOT NULL REFERENCES triggers ON DELETE CASCADE,
	cause firing_cause NOT NULL,
	key text, -- the same for an event that is told twice
	ref text,
	commit text,
	first_id bigint, -- of a resume: the firing that it goes back to
	pending boolean NOT NULL DEFAULT true,
	run_id bigint UNIQUE REFERENCES runs ON DELETE CASCADE,
	error text,
	created_at timestamptz NOT NULL DEFAULT now(),
	UNIQUE (trigger_id, key)
);
CREATE INDEX firings_by_trigger ON firings (trigger_id, id);
CREATE INDEX firings_by_ref ON firings (trigger_id, ref, coalesce(first_id, id), id);
CREATE INDEX firings_in_order ON firings (trigger_id, coalesce(first_id, id), id);
CREATE INDEX firings_pending ON firings (id) WHERE pending;

-- What is to be told of a run. A status is one row from "pending" to its verdict, which keeps the two in order.
CREATE TABLE deliveries (
	id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	trigger_id bigint NOT NULL REFERENCES triggers ON DELETE CASCADE,
	run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
	kind delivery_kind NOT NULL,
	state delivery_state NOT NULL,
	ended boolean NOT NULL DEFAULT false, -- its run has been seen to be done
	sending boolean NOT NULL DEFAULT false, -- a server has it, until `due_at`
	tries bigint NOT NULL DEFAULT 0,
	tried_at timestamptz,
	due_at timestamptz,
	http_status bigint,
	error text,
	UNIQUE (run_id, kind),
	CHECK ((state = 'due') = (due_at IS NOT NULL))
);
CREATE INDEX deliveries_by_trigger ON deliveries (trigger_id, id);
CREATE INDEX deliveries_due ON deliveries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_unended ON deliveries (run_id) WHERE NOT ended;
