# Turns a SQL file into a C header. Each "-- name: NAME" section becomes the query `sql_NAME`.
# A "-- fragment: NAME" section is text that later sections take in with a line "-- use: NAME".

function finish() {
	if (kind == "name:")
		printf "static const struct query sql_%s = { \"%s\",\n%s};\n", name, name, text
	else if (kind == "fragment:")
		fragments[name] = text
}

BEGIN { print "#include \"server/db/db.h\"" }
/^-- (name|fragment): / { finish(); kind = $2; name = $3; text = ""; next }
/^[ \t]*-- use: / { text = text fragments[$3]; next }
/^[ \t]*(--|$)/ { next }
{
	gsub(/[\\"]/, "\\\\&")
	text = text "\t\"" $0 "\\n\"\n"
}
END { finish() }
