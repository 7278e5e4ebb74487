# Completion for postern. The table is made from its help, when it is installed.
# shellcheck shell=bash

# Sets verbs, flags, values and operand, or fails if there is no such command.
_postern_describe() {
    case $1 in
    # @TABLE@
    *) return 1 ;;
    esac
}

_postern() {
    local current=$2 flag=$3 at=postern verbs flags operand offer i
    local -A values
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            if ((i + 1 == COMP_CWORD)); then
                mapfile -t COMPREPLY < <(compgen -c -- "$current")
            else
                compopt -o default
            fi
            return
        fi
        # A worker has that flag for its own.
        [[ ${COMP_WORDS[i]} != --server || ${COMP_WORDS[1]} == worker ]] || at='postern --server URL'
    done
    _postern_describe "$at"
    for ((i = 1; i < COMP_CWORD; i++)); do
        if _postern_describe "$at ${COMP_WORDS[i]}"; then at+=" ${COMP_WORDS[i]}"; fi
    done

    # Bash makes three words of --flag=value.
    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $flag == --* && ${values[$flag]+set} ]]; then
        offer=${values[$flag]}
    elif [[ $current == -* ]]; then
        offer=$flags
    else
        offer=${verbs:-$operand}
    fi
    if [[ $offer == FILE ]]; then
        compopt -o default
    else
        mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current")
    fi
}

complete -F _postern postern
