# Completion for postern. The table is made from its help, when it is installed.

function __postern_is_at
    set -l words (commandline -opc)[2..-1]
    contains -- -- $words; and return 1
    set -l at postern
    # A worker has that flag for its own.
    if test "$words[1]" != worker; and string match -qr -- '^--server(=|$)' $words ''
        set at 'postern --server URL'
    end
    for word in $words
        contains -- "$at $word" $__postern_commands; and set at "$at $word"
    end
    test $at = $argv[1]
end

function __postern_inner_command
    set -l words (commandline -opc)
    set -l separator (contains -i -- -- $words); or return
    set -e words[1..$separator]
    set -l typed (string escape -- $words) (commandline -ct)
    complete -C "$typed"
end

set -g __postern_commands
complete -c postern -f -a '(__postern_inner_command)'
# @TABLE@
