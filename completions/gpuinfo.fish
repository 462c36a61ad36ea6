# gpuinfo works out the candidates itself.
function __gpuinfo_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program $words[1]
    set --erase words[1]
    set -l candidates ($program --internal-complete $words "$typed" 2>/dev/null)
    if test "$candidates[1]" = :file
        __fish_complete_path "$typed"
    else
        string join \n -- $candidates
    end
end
complete --command gpuinfo --no-files --arguments '(__gpuinfo_complete)'
