#include "common/base/terminal.h"

#include "common/base/text.h"

#define ESCAPE '\033'

size_t terminal_escape_size(struct bytes text)
{
	size_t at = 2;

	if (text.size < 2 || (unsigned char)text.data[1] < ' ')
		return 1;
	if (text.data[1] == ']') {
		while (at < text.size && (unsigned char)text.data[at] >= ' ')
			at++;
		return at + (at < text.size && text.data[at] == '\a');
	}
	if (text.data[1] != '[')
		return text.data[1] == '(' && text.size > 2 ? 3 : 2;
	while (at < text.size && text.data[at] >= ' ' && text.data[at] <= '?')
		at++;
	return at + (at < text.size && text.data[at] >= '@' && text.data[at] <= '~');
}

static bool is_control(char c)
{
	return (unsigned char)c < ' ' || c == '\177';
}

void terminal_add_line(struct buf *out, struct bytes text)
{
	for (size_t at = 0; at < text.size;) {
		size_t start = at;

		while (at < text.size && !is_control(text.data[at]))
			at++;
		utf8_add_repaired(out, text.data + start, at - start);
		if (at == text.size)
			break;
		if (is_space(text.data[at]))
			buf_add_char(out, ' ');
		at += text.data[at] == ESCAPE ? terminal_escape_size((struct bytes){
							text.data + at, text.size - at })
					      : 1;
	}
}

static struct bytes last_drawing(const char *start, const char *end)
{
	const char *from;

	while (end > start && (end[-1] == '\r' || end[-1] == '\b'))
		end--;
	for (from = end; from > start && from[-1] != '\r' && from[-1] != '\b';)
		from--;
	return (struct bytes){ from, (size_t)(end - from) };
}

struct texts terminal_lines(struct arena *arena, struct bytes text)
{
	struct texts lines = { 0 };

	for (size_t at = 0; at < text.size;) {
		const char *end = memchr(text.data + at, '\n', text.size - at);
		struct buf line = { 0 };

		if (!end)
			end = text.data + text.size;
		terminal_add_line(&line, last_drawing(text.data + at, end));
		*PUSH(arena, &lines) = buf_keep(&line, arena);
		at = (size_t)(end - text.data) + 1;
	}
	return lines;
}
