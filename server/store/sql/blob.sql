-- name: blob_size
SELECT size FROM blobs WHERE sha256 = $1

-- name: blob_any
SELECT sha256 FROM blobs WHERE size > 0 ORDER BY sha256 LIMIT 1

-- name: blob_claim
WITH stored AS (
	UPDATE blobs SET doubted_at = now() WHERE sha256 = $1 RETURNING size
), loose AS (
	INSERT INTO loose_blobs SELECT $1, now() WHERE NOT EXISTS (SELECT FROM stored)
	ON CONFLICT (sha256) DO UPDATE SET claimed_at = now()
)
SELECT size FROM stored

-- name: blob_insert
WITH settled AS (DELETE FROM loose_blobs WHERE sha256 = $1)
INSERT INTO blobs (sha256, size) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: blobs_review
WITH doubted AS (
	SELECT sha256, EXISTS (SELECT FROM artifacts WHERE sha256 = b.sha256 OFFSET 0)
		OR EXISTS (SELECT FROM run_blobs WHERE sha256 = b.sha256 OFFSET 0) AS used
	FROM blobs b WHERE doubted_at < now() - $1 * interval '1 ms' LIMIT $2 FOR UPDATE SKIP LOCKED
), cleared AS (
	UPDATE blobs SET doubted_at = NULL WHERE sha256 = ANY (ARRAY(SELECT sha256 FROM doubted WHERE used))
), dropped AS (
	DELETE FROM blobs WHERE sha256 = ANY (ARRAY(SELECT sha256 FROM doubted WHERE NOT used)) RETURNING sha256
), loose AS (
	INSERT INTO loose_blobs SELECT sha256, '-infinity' FROM dropped ON CONFLICT DO NOTHING
)
SELECT FROM doubted

-- name: loose_blob_take
DELETE FROM loose_blobs l WHERE sha256 = (
	SELECT sha256 FROM loose_blobs WHERE claimed_at < now() - $1 * interval '1 ms'
	LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING CASE WHEN NOT EXISTS (SELECT FROM blobs WHERE sha256 = l.sha256) THEN sha256 END AS sha256
