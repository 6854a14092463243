-- fragment: attempts
SELECT a.id, a.job_id AS job, a.run_id AS run, a.worker_id, a.worker, a.number, a.state,
	a.stop_reason, a.workspace_id AS workspace
FROM attempts a

-- name: attempt_find
-- use: attempts
WHERE a.id = $1

-- name: attempt_lock
-- use: attempts
WHERE a.id = $1 FOR NO KEY UPDATE

-- name: attempts_of_worker
-- use: attempts
WHERE a.worker_id = $1 AND a.state <> 'done'

-- name: attempts_overdue
-- use: attempts
JOIN workers w ON w.id = a.worker_id
WHERE a.state <> 'done' AND CASE a.state
	WHEN 'offered' THEN a.started_at < now() - $1 * interval '1 ms'
	WHEN 'running' THEN (SELECT uptime_ms FROM farm) - w.seen_uptime_ms > $2
END
LIMIT 1000

-- name: attempts_any_active
SELECT worker_id FROM attempts WHERE state <> 'done' AND state <> 'abandoned' LIMIT 1

-- name: attempts_stop
UPDATE attempts a SET stop_reason = coalesce(a.stop_reason, $2)
FROM jobs j
WHERE j.run_id = $1 AND j.state = 'running' AND a.job_id = j.id AND a.number = j.attempt
RETURNING a.id, a.job_id AS job, a.run_id AS run, a.worker_id, a.worker, a.number, a.state,
	a.stop_reason, a.workspace_id AS workspace

-- name: attempt_save
WITH freed AS (DELETE FROM device_leases WHERE attempt_id = $1 AND $2 = 'done')
UPDATE attempts SET state = $2::attempt_state, stop_reason = $3,
	started_at = CASE WHEN state = 'offered' THEN now() ELSE started_at END
WHERE id = $1

-- name: attempt_save_status
UPDATE attempts SET revision = $2, status = $3 WHERE id = $1 AND revision < $2
