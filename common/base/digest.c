#include "common/base/digest.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "common/base/text.h"

const char *sha256_hex(struct arena *arena, struct bytes bytes)
{
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned size = 0;

	if (!EVP_Digest(bytes.data, bytes.size, digest, &size, EVP_sha256(), NULL))
		abort();
	return text_hex(arena, digest, size);
}

const char *random_hex(struct arena *arena, size_t size)
{
	unsigned char *bytes = arena_alloc(arena, size);

	if (RAND_bytes(bytes, (int)size) != 1)
		abort();
	return text_hex(arena, bytes, size);
}
