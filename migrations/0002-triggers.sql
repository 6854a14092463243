CREATE TYPE trigger_kind AS ENUM ('webhook', 'poll', 'cron');
CREATE TYPE firing_cause AS ENUM ('webhook', 'poll', 'cron', 'manual', 'resume');
CREATE TYPE delivery_kind AS ENUM ('status', 'notify');
CREATE TYPE delivery_state AS ENUM ('waiting', 'due', 'delivered', 'failed', 'dropped');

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
