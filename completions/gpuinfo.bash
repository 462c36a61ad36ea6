# shellcheck shell=bash
# Completion for gpuinfo, which works out the candidates itself.
_gpuinfo() {
  local line=${COMP_LINE:0:COMP_POINT} words candidates
  # COMP_WORDS is cut at the colons of cuda:0, so split the line again.
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  mapfile -t candidates < <("${1/#\~/$HOME}" --internal-complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  if [[ ${candidates[0]-} == :file ]]; then
    compopt -o default
    return
  fi
  local settled=${words[-1]%"$2"}
  candidates=("${candidates[@]%%$'\t'*}")
  COMPREPLY=("${candidates[@]#"$settled"}")
}
complete -F _gpuinfo gpuinfo
