# Completion for pulsar(1). `pulsar complete` knows the commands; see cli/complete.c.

_pulsar() {
    # shellcheck disable=SC2034
    local cur prev words cword mode back candidate
    _init_completion -n =: || return
    {
        read -r mode back
        [[ $cur == --*=* ]] && cur=${cur#*=}
        case $mode in
        files) _filedir ;;
        command) _command_offset $((cword - back)) ;;
        words)
            # Never `compgen -W`: it would run a command that a candidate spells.
            while IFS=$'\t' read -r candidate _; do
                printf -v candidate %q "$candidate"
                [[ $candidate == "$cur"* ]] && COMPREPLY+=("$candidate")
            done
            __ltrim_colon_completions "$cur"
            ;;
        esac
    } < <("${1/#\~\//$HOME/}" complete pulsar "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
}

complete -F _pulsar pulsar
