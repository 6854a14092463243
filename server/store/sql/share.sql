-- name: shares_list
SELECT worker_id, job_id AS job, devices, cpus, memory_mb FROM attempts
WHERE worker_id BETWEEN $1 AND $2 AND state <> 'done' AND (devices IS NOT NULL OR cpus > 0 OR memory_mb > 0)

-- name: share_grant
WITH attempt AS (
	UPDATE attempts SET devices = $2, device_arch = $3, cpus = $4, memory_mb = $5 WHERE id = $1
	RETURNING worker_id
)
INSERT INTO device_leases (worker_id, kind, device, attempt_id)
SELECT worker_id, d.kind, d.id, $1 FROM attempt, json_to_recordset($2) AS d (kind text, id bigint)
