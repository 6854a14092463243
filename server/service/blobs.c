#include "server/service/blobs.h"

#include "server/store/blob.h"

int blob_keep(struct db *db, struct arena *arena, struct blob_writer *writer, struct error *err)
{
	int stored = blob_claim(db, writer->sha256, err), more;

	if (stored)
		return MIN(stored, 0);
	more = blob_write(arena, writer, err);
	return more ? more : MIN(blob_insert(db, writer->sha256, writer->size, err), 0);
}

int blob_keep_whole(struct db *db, struct blob_writer writer, struct error *err)
{
	int more;

	do
		more = blob_keep(db, db_arena(db), &writer, err);
	while (more > 0);
	return more;
}
