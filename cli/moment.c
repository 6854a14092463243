#include "cli/moment.h"

#include <sys/time.h>
#include <time.h>

#include "cli/cli.h"
#include "common/base/units.h"

int64_t moment_now(void)
{
	struct timeval now;

	gettimeofday(&now, NULL);
	return now.tv_sec * SECOND + now.tv_usec / 1000;
}

static int64_t read_date(const char *text)
{
	struct tm parts = { .tm_isdst = -1 }, zone = { 0 }, check;
	const char *rest = strptime(text, "%Y-%m-%d", &parts), *end;
	int64_t fraction = 0, unit = SECOND;

	if (rest && (*rest == 'T' || *rest == ' '))
		rest = strptime(rest + 1, "%H:%M", &parts);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &parts);
	if (rest && *rest == '.')
		while (is_digit(*++rest))
			fraction += (*rest - '0') * (unit /= 10);
	check = parts;
	/* timegm() would make 30 February a day in March. */
	if (!rest || timegm(&check) <= 0 || check.tm_mday != parts.tm_mday)
		return 0;
	if (!*rest)
		return mktime(&parts) * SECOND + fraction;
	/* glibc 2.17's %z takes neither Z nor a colon. */
	end = text_equal(rest, "Z")
		      ? ""
		      : strptime(text_join(&cli.arena, text_split(&cli.arena, rest, ":"), ""), "%z",
				 &zone);
	return end && !*end ? (timegm(&parts) - zone.tm_gmtoff) * SECOND + fraction : 0;
}

int64_t moment_of(const json_t *object, const char *key)
{
	return json_get_text(object, key) ? read_date(json_get_text(object, key)) : 0;
}

/* The next time, or the last, that the clock shows it. */
static int64_t read_time_of_day(const char *text, enum tense tense)
{
	time_t now = time(NULL);
	struct tm parts = *localtime(&now), today;
	const char *rest = strptime(text, "%H:%M", &parts);

	parts.tm_sec = 0;
	parts.tm_isdst = -1;
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &parts);
	if (!rest || *rest)
		return 0;
	today = parts;
	if ((mktime(&today) - now) * tense < 0)
		parts.tm_mday += tense;
	return mktime(&parts) * SECOND;
}

int moment_resolve(const char **text, enum tense tense, struct error *err)
{
	int64_t at, span;

	if (!*text)
		return 0;
	at = strchr(*text, '-') ? read_date(*text) : read_time_of_day(*text, tense);
	/* A bare number could be a year, an hour or seconds. */
	if (!at && strpbrk(*text, "dhms") && duration_parse(*text, &span, err) == 0)
		at = moment_now() + tense * span;
	if (at <= 0)
		return fail(err, ERR_INVALID,
			    "'%.60s' is not a time such as 90m, 3d, 18:00, 2030-01-31 or "
			    "'2030-01-31 18:00'",
			    *text);
	*text = text_of("%.19sZ", time_label(at * 1000).text);
	return 0;
}
