# Bash completion for kiln. The program itself says what fits; where nothing does, bash offers files.
_kiln() {
	mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o bashdefault -o default -F _kiln kiln
