/* Adds 1 to 1000 with instructions that older processors of the same family lack. */
#include <stdint.h>
#include <stdio.h>

#define COUNT 1000

#if defined(__ARM_FEATURE_SVE)
#include <arm_sve.h>

static int64_t sum(const int32_t *values)
{
	int64_t total = 0;

	printf("SVE bits: %d\n", (int)svcntb() * 8);
	for (int32_t i = 0; i < COUNT; i += (int32_t)svcntw()) {
		svbool_t lanes = svwhilelt_b32(i, COUNT);

		total += svaddv(lanes, svld1(lanes, values + i));
	}
	return total;
}
#elif defined(__POWER9_VECTOR__)
#include <altivec.h>

static int64_t sum(const int32_t *values)
{
	vector int totals = { 0 };

	for (int i = 0; i < COUNT; i += 4)
		totals += vec_xl_len((int32_t *)values + i, sizeof(totals));
	return totals[0] + totals[1] + totals[2] + totals[3];
}
#else
static int64_t sum(const int32_t *values)
{
	int64_t total = 0;

	for (int i = 0; i < COUNT; i++)
		total += values[i];
	return total;
}
#endif

int main(void)
{
	int32_t values[COUNT];

	for (int i = 0; i < COUNT; i++)
		values[i] = i + 1;
	printf("sum: %lld\n", (long long)sum(values));
	return 0;
}
