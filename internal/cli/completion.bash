
# What the script above needs of the package bash-completion, for shells without it.
__stackloom_init_completion() {
    local line=${COMP_LINE:0:COMP_POINT}
    COMPREPLY=()
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    cword=$((${#words[@]} - 1))
    cur=${words[cword]} prev=${words[cword - 1]}
}
declare -F _filedir >/dev/null || _filedir() {
    if [[ $1 == -d ]]; then compopt +o default -o dirnames; else compopt -o default; fi 2>/dev/null
}
