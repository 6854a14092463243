#include "common/base/calendar.h"

#include <time.h>

#include "common/base/text.h"

int64_t time_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* glibc 2.17's %z takes neither Z nor a colon. A `+` that was not escaped in a query is a blank. */
static bool read_zone(const char *text, int64_t *seconds_east)
{
	struct tm zone = { 0 };
	const char *rest = strchr("+- ", *text) ? strptime(text + 1, "%H", &zone) : NULL;

	if (rest && *rest)
		rest = strptime(rest + (*rest == ':'), "%M", &zone);
	*seconds_east = (int64_t)(*text == '-' ? -60 : 60) * (zone.tm_hour * 60 + zone.tm_min);
	return text_equal(text, "Z") || (rest && !*rest);
}

bool time_parse(const char *text, enum default_zone zone, int64_t *time)
{
	struct tm parts = { .tm_isdst = -1 }, utc;
	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	int64_t fraction = 0, east = 0, seconds;

	if (rest && (*rest == 'T' || *rest == ' '))
		rest = strptime(rest + 1, "%H:%M", &parts);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &parts);
	if (rest && *rest == '.')
		for (int64_t worth = 100000; is_digit(*++rest); worth /= 10)
			fraction += (*rest - '0') * worth;
	utc = parts;
	seconds = timegm(&utc);
	/* timegm() makes 30 February a day in March. */
	if (!rest || utc.tm_mday != parts.tm_mday || (*rest && !read_zone(rest, &east)))
		return false;
	if (!*rest && zone == ZONE_LOCAL)
		seconds = mktime(&parts);
	*time = MAX(1, (seconds - east) * 1000000 + fraction);
	return true;
}
