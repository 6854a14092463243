-- name: actor_find
SELECT u.id AS user, u.name, coalesce(u.role::text, 'agent') AS role
FROM tokens t LEFT JOIN users u ON u.id = t.user_id
WHERE t.sha256 = $1

-- name: actor_by_id
SELECT id AS user, name, role FROM users WHERE id = $1 AND NOT disabled

-- name: user_insert
INSERT INTO users (name, role) VALUES ($1, $2::role) ON CONFLICT DO NOTHING RETURNING id

-- name: user_find
SELECT id FROM users WHERE name = $1

-- name: token_insert
INSERT INTO tokens (sha256, user_id) VALUES ($1, nullif($2, 0)) RETURNING id

-- name: token_delete
DELETE FROM tokens WHERE id = $1 AND ($2 = 0 OR user_id = $2)
