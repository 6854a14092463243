-- name: schema_version
SELECT coalesce(max(version), 0) FROM migrations

-- name: schema_advance
INSERT INTO migrations (version) VALUES ($1)

-- name: farm_tick
UPDATE farm SET ticked_at = now(),
	uptime_ms = uptime_ms + greatest(0, least($1, 1000 * extract(epoch FROM now() - ticked_at)))

-- name: farm_notify
SELECT pg_notify('kiln', $1)
