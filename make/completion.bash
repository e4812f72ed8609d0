#!/usr/bin/env bash
# Completion for warpmark. It asks the program for its commands, options, devices and workloads.
_warpmark() {
    # Bash splits words at colons, and a device's name has one.
    local line=${COMP_LINE:0:COMP_POINT} words='' program=${COMP_WORDS[0]}
    local current=${line##* } before=${line% *}
    if ((COMP_CWORD == 1)); then
        words="$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ $current == -* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
    else
        case ${before##* } in
        --device) words="cuda $("$program" devices --json | sed -n 's/^ *"id": "\(.*\)",/\1/p')" ;;
        --filter) words=$("$program" list | sed -n 's/^\([a-z0-9]*\/[a-z0-9]*\):.*/\1/p') ;;
        --format) words=$("$program" "${COMP_WORDS[1]}" --help | sed -n 's/^  --format F *//p' | sed 's/,\| or / /g') ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ $current != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${current%:*}":}")
}
complete -o default -F _warpmark warpmark
