# Completion for pulsar(1). `pulsar complete` knows the commands; see cli/complete.c.

function __pulsar_complete
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l option (string match --regex -- '^--[^=]*=' "$current")
    set -l answer (command $before[1] complete pulsar $before[2..] "$current" 2>/dev/null)

    switch "$answer[1]"
        case words
            string join \n -- "$option"$answer[2..]
        case files
            string join \n -- "$option"(__fish_complete_path (string replace --regex -- '^--[^=]*=' '' "$current"))
        case 'command *'
            set -l start (math (count $before) + 1 - (string split ' ' $answer[1])[2])
            complete --do-complete (string join ' ' -- (string escape -- $before[$start..]) "$current")
    end
end

complete --command pulsar --no-files --keep-order --arguments '(__pulsar_complete)'
