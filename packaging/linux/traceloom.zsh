#compdef traceloom
# Completion for zsh. The program says what a word can become, so this is never out of date.
local -a choices
choices=(${(f)"$(${(Q)words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
compadd -- ${choices:#*=}
compadd -S '' -- ${(M)choices:#*=}
if (( $#choices == 0 || CURRENT == 2 )); then
    _files
fi
(( compstate[nmatches] > 0 ))
