# bash completion for gatehouse, which works out the candidates itself.
# shellcheck shell=bash
_gatehouse() {
    local word
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        if [[ $word == :paths ]]; then
            compopt -o default
        else
            COMPREPLY+=("${word// /\\ }")
        fi
    done < <(gatehouse complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _gatehouse gatehouse
