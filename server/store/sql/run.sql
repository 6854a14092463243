-- fragment: runs
SELECT r.id, r.user_id, (SELECT name FROM users WHERE id = r.user_id) AS user, r.name, r.params,
	r.state, r.verdict, r.reason, r.created_at, r.started_at, r.finished_at, r.resumed_from,
	r.recipe, r.recipe_version, r.pinned, r.logs_removed_at, r.artifacts_removed_at,
	r.queued, r.running, r.skipped, r.passed, r.inconclusive, r.error, r.failed, r.cancelled
FROM runs r

-- name: run_find
-- use: runs
WHERE r.id = $1

-- name: run_lock
-- use: runs
WHERE r.id = $1 FOR NO KEY UPDATE

-- name: runs_list
-- use: runs
WHERE r.id < $1 ORDER BY r.id DESC LIMIT $2

-- name: runs_of_recipe
-- use: runs
WHERE r.recipe = $3 AND $4 IN (0, r.recipe_version) AND r.id < $1 ORDER BY r.id DESC LIMIT $2

-- A second insert with the same key waits here for the first to commit, and then gives no row.
-- name: run_insert
WITH run AS (
	INSERT INTO runs (user_id, name, params, queued, staged, resumed_from, recipe, recipe_version)
	VALUES ($1, $2, $3, $4, $8, nullif($9, 0), $12, nullif($13, 0)) RETURNING id
), upload AS (
	INSERT INTO run_blobs SELECT id, $11::json #>> '{upload,sha256}' FROM run WHERE $11 IS NOT NULL
)
INSERT INTO submissions (run_id, user_id, job_file, idempotency_key, fingerprint, params, upload)
SELECT id, $1, $5, $6, $7, $10, $11 FROM run
ON CONFLICT DO NOTHING
RETURNING run_id

-- name: submission_by_key
SELECT run_id AS run, fingerprint FROM submissions WHERE user_id = $1 AND idempotency_key = $2

-- name: submission_find
SELECT job_file, params, upload FROM submissions WHERE run_id = $1

-- name: run_conclude
UPDATE runs SET state = 'done', verdict = $2::verdict, reason = $3, finished_at = now()
WHERE id = $1

-- name: runs_unfinished
SELECT DISTINCT run_id FROM jobs WHERE state <> 'done'
