#include "common/evidence/sieve.h"

#define LOWER_CASE 0x20

static uint32_t hash(const char *text)
{
	uint32_t word;

	memcpy(&word, text, sizeof(word));
	return (word | LOWER_CASE * 0x01010101U) * 2654435761U >> (32 - SIEVE_BITS);
}

void sieve_add(struct sieve *sieve, struct arena *arena, struct bytes text, size_t tag)
{
	uint16_t *head = &sieve->heads[hash(text.data)];

	*PUSH(arena, &sieve->keys) = (struct sieve_key){ text, tag, *head };
	*head = (uint16_t)sieve->keys.count;
}

static bool starts_with(const char *text, size_t size, struct bytes key)
{
	if (size < key.size)
		return false;
	for (size_t i = 0; i < key.size; i++)
		if ((text[i] | LOWER_CASE) != (key.data[i] | LOWER_CASE))
			return false;
	return true;
}

void sieve_search(struct sieve *sieve, struct bytes line, void (*found)(void *context, size_t tag),
		  void *context)
{
	sieve->pass++;
	for (size_t at = 0; at + SIEVE_TEXT_MIN <= line.size; at++) {
		size_t index = sieve->heads[hash(line.data + at)];

		while (__builtin_expect(index != 0, 0)) {
			struct sieve_key *key = &sieve->keys.items[index - 1];

			if (key->pass != sieve->pass &&
			    starts_with(line.data + at, line.size - at, key->text)) {
				key->pass = sieve->pass;
				found(context, key->tag);
			}
			index = key->next;
		}
	}
}
