#compdef postern
# The table is made from postern's help, when it is installed.

# Sets verbs, flags and operand, or fails if there is no such command.
_postern_describe() {
    case $1 in
    # @TABLE@
    *) return 1 ;;
    esac
}

local at=postern word operand curcontext=$curcontext state state_descr line
local -a verbs flags before
local -A opt_args
before=("${(@)words[2,CURRENT-1]}")

if (( ${before[(Ie)--]} )); then
    local -i separator=$(( ${words[(ie)--]} ))
    shift separator words
    (( CURRENT -= separator ))
    _normal
    return
fi

# A worker has that flag for its own.
[[ $words[2] != worker && -n ${(M)before:#--server(|=*)} ]] && at='postern --server URL'
_postern_describe $at
for word in $before; do
    _postern_describe "$at $word" && at+=" $word"
done

_arguments -C $flags '*: :->operand' && return
[[ $state == operand ]] || return
if (( $#verbs )); then
    _describe command verbs
else
    [[ $operand == FILE ]] && _files
fi
