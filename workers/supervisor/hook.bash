# shellcheck shell=bash disable=SC2154,SC2317
# Every bash in a step reads this through BASH_ENV. It tells the supervisor what only bash knows:
# which processes a script killed or waited for, and how those ended that bash reaped unasked.
# background.c reads the notes, and sets __kiln_notes, __kiln_supervisor, __kiln_fd and
# __kiln_deep above these lines. It must work on bash 4.2, under any options, and keep $? and $_.

if [[ -r ${KILN_BASH_ENV-} && ! $KILN_BASH_ENV -ef ${BASH_SOURCE[0]} ]]; then
	# shellcheck source=/dev/null
	. "$KILN_BASH_ENV"
fi
# In a container, on another host, or after the step, process ids mean nothing to the supervisor.
[[ /proc/$__kiln_supervisor/fd/$__kiln_fd -ef $__kiln_notes ]] || return 0

__kiln_hook=${BASH_ENV-} __kiln_jobs='' __kiln_last=${!:-} __kiln_owner='' __kiln_stale=''

__kiln_note() {
	local IFS=' ' text
	text=${*//$'\n'/ }
	builtin printf '%s\n' "${text:0:900}" >>"$__kiln_notes" || :
}

__kiln_excuse() {
	local IFS=$' \n' pid
	for pid; do
		if [[ $pid == %* ]]; then
			# Each of the job's lines starts with a pid, and the first with "[N]+" before that.
			pid=$(builtin jobs -l "$pid") || continue
			while builtin read -r pid _; do __kiln_excuse "$pid"; done <<<"${pid#\[*\]?}"
			continue
		fi
		__kiln_note excused "$pid"
		__kiln_jobs=${__kiln_jobs/ $pid / }
	done
}

# Sets state, parent, group, session and threads, and fails unless the process is this shell's child.
__kiln_inspect() {
	local line
	state='' parent='' group='' session='' threads=''
	IFS= builtin read -r line <"/proc/$1/stat" || return
	IFS=' '
	# shellcheck disable=SC2086
	set -- ${line##*) }
	state=$1 parent=$2 group=$3 session=$4 threads=${18}
	[[ $parent == "$BASHPID" ]]
}

__kiln_caught() {
	local name
	while IFS=$'\t' builtin read -r name caught && [[ $name != SigCgt: ]]; do :; done <"/proc/$1/status"
}

# An EXIT trap gives bash signal handlers, and a new child loses a signal until it has reset them.
__kiln_await_reset() {
	local caught='' own tries
	__kiln_caught "$BASHPID" || return 0
	own=$caught
	for ((tries = 0; tries < 50; tries++)); do
		__kiln_caught "$1" && [[ $caught == "$own" ]] || return 0
		command sleep 0.002 || return 0
	done
}

# Takes the arguments of kill, pkill or killall. Leaves those that are no signal in `rest`, and
# fails for a signal that is not meant to end a process.
__kiln_signal() {
	local signal=TERM
	case ${1-} in
	--signal | -s) signal=${2-} && shift 2 ;;
	--signal=*) signal=${1#*=} && shift ;;
	-[0-9]* | -[A-Z][A-Z]* | -kill | -term | -int | -l) signal=${1#-} && shift ;;
	esac
	rest=("$@")
	signal=${signal^^}
	[[ $# -gt 0 && ' 1 2 3 6 9 15 HUP INT QUIT ABRT KILL TERM ' == *" ${signal#SIG} "* ]]
}

__kiln_killing() {
	local IFS=$' \n' program=$1 rest target
	shift
	[[ $program != kill || ${1-} != -n ]] || set -- -s "${@:2}"
	__kiln_signal "$@" || return 0
	[[ ! $__kiln_owner || ! $__kiln_last ]] || __kiln_await_reset "$__kiln_last"
	for target in "${rest[@]}"; do
		# shellcheck disable=SC2046
		case $program:$target in
		kill:--) ;;
		kill:-* | kill:0) __kiln_note swept ;;
		kill:*) __kiln_excuse "$target" ;;
		killall:[!-]*) __kiln_excuse $(command pgrep -x "${target:0:15}") ;;
		esac
	done
	# shellcheck disable=SC2046
	[[ $program != pkill ]] || __kiln_excuse $(command pgrep "${rest[@]}")
}

kill() {
	{ __kiln_killing kill "$@" || :; } 2>/dev/null
	builtin kill "$@" || return
}

for __kiln_name in {/usr,}/bin/{kill,pkill,killall} pkill killall; do
	if [[ -x $__kiln_name || -x /usr/bin/$__kiln_name ]]; then
		eval "function $__kiln_name {
			{ __kiln_killing ${__kiln_name##*/} \"\$@\" || :; } 2>/dev/null
			command $__kiln_name \"\$@\" || return
		}"
	fi
done

xargs() {
	{ [[ " $* " != *[\ /]kill\ * ]] || __kiln_note swept; } 2>/dev/null
	command xargs "$@" || return
}

# Reports each job that has ended, and that the script has not answered for.
__kiln_look() {
	local result=$? IFS=' ' pid status state parent group session threads
	[[ $__kiln_owner == "$BASHPID" ]] || return "$result"
	for pid in $__kiln_jobs; do
		! __kiln_inspect "$pid" || [[ $state == Z && $threads == 1 ]] || continue
		builtin wait "$pid" 2>|"$__kiln_notes.$BASHPID" && status=0 || status=$?
		# With a complaint, 127 is wait's own status: the job was disowned.
		[[ $status == 127 && -s $__kiln_notes.$BASHPID ]] || __kiln_note ended "$pid" "$BASHPID" "$status"
	done
	return "$result"
}

# A job that ended between the last look and the shell's exit would be reaped unseen. So the living
# are stopped, and the supervisor continues them once the shell has gone. That is safe only in a
# session's first group: the kernel hangs up any other that is orphaned with a stopped member.
__kiln_leave() {
	local IFS=' ' pid held='' tries state parent group session threads
	[[ $__kiln_owner == "$BASHPID" && $__kiln_jobs == *[0-9]* ]] || return 0
	__kiln_inspect "$BASHPID" || :
	if [[ $group == "$session" && /proc/$__kiln_supervisor/fd/$__kiln_fd -ef $__kiln_notes ]]; then
		for pid in $__kiln_jobs; do
			if __kiln_inspect "$pid" && [[ $group == "$session" ]]; then
				__kiln_note held "$pid" "$BASHPID"
				! builtin kill -STOP "$pid" || held+=" $pid"
			fi
		done
	fi
	for pid in $held; do
		for ((tries = 0; tries < 25; tries++)); do
			{ __kiln_inspect "$pid" && [[ $state != [TtZ] ]] && command sleep 0.002; } || break
		done
		[[ $group == "$session" ]] || builtin kill -CONT "$pid" || :
	done
	__kiln_look || :
	builtin kill -CHLD "$__kiln_supervisor" || :
}

# Puts our look before any EXIT trap of the script's own, which may exit, and our leaving after it.
__kiln_watch_exit() {
	eval "set -- $(builtin trap -p EXIT)"
	if [[ ${3-} == *__kiln_leave* ]]; then
		[[ $__kiln_owner != "$BASHPID" ]] || return 0
		set -- # a subshell shows its parent's trap, which it does not run
	fi
	[[ $__kiln_owner == "$BASHPID" ]] || __kiln_jobs=' '
	__kiln_owner=$BASHPID
	# shellcheck disable=SC2064
	builtin trap "${3:+{ __kiln_look && :; \} 2>/dev/null; $3$'\n\n'}{ __kiln_leave; } 2>/dev/null" EXIT
}

__kiln_started() {
	local job
	__kiln_last=$!
	job=$(builtin jobs -l %%) || :
	__kiln_watch_exit
	if [[ $job == *" $! "* ]]; then
		__kiln_note started "$!" "${RANK_ID:-${RANK:--}}" "$PWD"$'\t'"${job#*[[:alnum:])]  }"
	else
		__kiln_note aside "$!"
		[[ ! -d /proc/$! ]] || return 0
	fi
	__kiln_jobs+="$! "
}

# Runs before each command.
__kiln_see() {
	[[ ${!:-} == "$__kiln_last" ]] || __kiln_started
	[[ ! $__kiln_stale || $__kiln_owner != "$BASHPID" ]] || __kiln_watch_exit
	__kiln_stale=''
	case $BASH_COMMAND in
	trap\ *RETURN* | trap\ *DEBUG*) set +T ;;
	trap\ *) __kiln_stale=1 ;;
	exec\ [!\<\>0-9]*) __kiln_look || : ;;
	command\ kill\ * | builtin\ kill\ * | sudo\ *kill* | env\ kill\ *)
		[[ ${FUNCNAME[1]-} == kill || ${FUNCNAME[1]-} == __kiln* ]] || __kiln_note swept
		;;
	esac
}

# `wait` answers for the jobs that it names, or else for all that have ended by its return.
__kiln_waited() {
	local result=$? IFS=' ' pid state parent group session threads
	[[ $# == 0 || $1 == -* ]] || return "$result"
	for pid in $__kiln_jobs; do
		__kiln_inspect "$pid" || __kiln_excuse "$pid"
	done
	return "$result"
}

__kiln_track() {
	wait() {
		{ [[ $# == 0 || $1 == -* ]] || __kiln_excuse "$@"; } 2>/dev/null
		builtin wait "$@" && :
		{ __kiln_waited "$@" || return; } 2>/dev/null
	}
	__kiln_watch_exit
	set -T
	builtin trap '{ __kiln_see "$_"; } 2>/dev/null' DEBUG
}

# The step's own shell calls this after `setup`, which may have set BASH_ENV for itself.
__kiln_begin() {
	[[ ${BASH_ENV-} == "$__kiln_hook" ]] || export KILN_BASH_ENV=${BASH_ENV-} BASH_ENV=$__kiln_hook
	__kiln_last=${!:-}
	[[ ! $1 ]] || __kiln_track
}

# Watching slows each command, and keeps `bash -c PROGRAM` from becoming that program. So outside
# steps with `logs`, it is for short scripts that show a job or a process substitution.
__kiln_worth_watching() {
	local text=${BASH_EXECUTION_STRING-}
	if [[ ! $text ]]; then
		[[ ! $__kiln_deep ]] || return 0
		[[ -f $0 && -r $0 ]] && ! builtin read -r -N 65536 text <"$0" || return
	fi
	[[ "$text " == *[!\&\>\<\|]\&[[:space:]\)]* || $text == *[\<\>]\(* ]]
}

if [[ $0 != "${__kiln_notes%.notes}"*.sh ]] && __kiln_worth_watching; then
	__kiln_track
fi
