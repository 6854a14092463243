#!/bin/bash
# pjsub, pjstat, pjdel and pjwait are links to this file. It hands the call to the simulator, and prints the reply.
read -r port key <"${0%/*}/../address"
{ exec 3<>"/dev/tcp/127.0.0.1/$port"; } 2>/dev/null || {
	echo "${0##*/}: the simulator has stopped." >&2
	exit 1
}

mapfile -t names < <(compgen -e)
request=("$key" "${0##*/}" "$PWD" "$#" "$@")
for name in "${names[@]}"; do
	request+=("$name=${!name}")
done
printf '%s\0' "${#request[@]}" "${request[@]}" >&3

while IFS= read -r -d '' kind <&3 && IFS= read -r -d '' text <&3; do
	case $kind in
	stdin) printf '%s\0' "$(cat)" >&3 ;;
	stdout) printf %s "$text" ;;
	stderr) printf %s "$text" >&2 ;;
	exit) exit "$text" ;;
	esac
done
exit 1
