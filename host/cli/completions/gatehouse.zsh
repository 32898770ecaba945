#compdef gatehouse
# zsh completion for gatehouse, which works out the candidates itself.
_gatehouse() {
    local -a candidates
    candidates=(${(f)"$(gatehouse complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if [[ $candidates == :paths ]]; then
        _files
    else
        candidates=("${(@)candidates/$'\t'/:}")
        _describe gatehouse candidates
    fi
}
if [[ $funcstack[1] == _gatehouse ]]; then
    _gatehouse "$@"
else
    compdef _gatehouse gatehouse
fi
