# Completion of vkvet for fish. vkvet itself works out the candidates.

function __vkvet_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l answer ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
    switch "$answer[1]"
        case 'command *'
            set -l first (math (string replace 'command ' '' $answer[1]) + 2)
            complete --do-complete (string join ' ' -- (string escape -- $words[$first..]) "$typed")
            return
        case files
            __fish_complete_path "$typed"
    end
    string join \n -- $answer[2..]
end

complete --command vkvet --no-files --arguments '(__vkvet_complete)'
