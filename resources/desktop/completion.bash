# Bash completion for tfscope. It reads the commands, options and choices from --help, so it never goes out of date.

_tfscope() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help words=
    if ((COMP_CWORD == 1)); then
        help=$("$1" --help 2>/dev/null)
        words=$(sed -n '/^Subcommands:/,$ s/^  \([a-z]\+\) .*/\1/p' <<<"$help")
    elif [[ ${COMP_WORDS[1]} =~ ^[a-z]+$ ]]; then
        help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
        words=$(awk -v option="$previous" '$1 == option && $2 ~ /\|/ { gsub(/\|/, " ", $2); print $2 }' <<<"$help")
    fi
    [[ $current != -* ]] || words=$(grep -oE '^  (-[a-z],)?--[a-z-]+' <<<"$help" | grep -oE -- '--[a-z-]+')
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _tfscope tfscope
