# Completion for bash. The program says what a word can become, so this is never out of date.
_traceloom() {
    mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    if ((COMP_CWORD == 1)) && ((${#COMPREPLY[@]} > 0)) && [[ $2 != -* ]]; then
        compopt -o plusdirs 2>/dev/null
    elif [[ ${COMPREPLY[0]:-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
complete -o default -F _traceloom traceloom
