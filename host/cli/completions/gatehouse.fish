# fish completion for gatehouse, which works out the candidates itself.
function __gatehouse_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l candidates (gatehouse complete -- $words[2..] "$current" 2>/dev/null)
    if test "$candidates" = :paths
        __fish_complete_path "$current"
    else
        string join \n -- $candidates
    end
end
complete --command gatehouse --no-files --arguments '(__gatehouse_candidates)'
