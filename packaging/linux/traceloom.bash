# Completion for bash. Tables, views and options are asked of the program, so they are never out of date.
_traceloom() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices='' head=''
    if [[ $word == -* ]]; then
        ((COMP_CWORD > 1)) || command=''
        choices=$("$1" "$command" --help | grep -o -- '--[a-z][a-z-]*' | sort -u)
    elif ((COMP_CWORD == 1)); then
        choices='report export stacks index'
    elif ((COMP_CWORD == 2)) && [[ $command == report || $command == export ]]; then
        choices=$("$1" "$command" --list | cut -d' ' -f1)
        if [[ $word == *,* ]]; then
            head=${word%,*},
        fi
    else
        case $command$previous in
        report--format) choices='table json csv' ;;
        export--theme) choices='light dark' ;;
        export--metric) choices='gpu cpu' ;;
        export--order) choices='number host step blame' ;;
        export--group-by) choices='name operator shape annotation module' ;;
        stacks--metric) choices='self_cpu self_gpu' ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -P "$head" -W "$choices" -- "${word#"$head"}")
}
complete -o default -F _traceloom traceloom
