# Completion for sweep. Commands and options are taken from its help, so they cannot go stale.

_sweep_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_sweep_offer_files() {
    local extension
    compopt -o filenames 2>/dev/null
    _sweep_offer -d
    for extension in "$@"; do
        _sweep_offer -f -X "!*.$extension"
    done
}

_sweep() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 commands command='' share
    COMPREPLY=()
    commands=$("$program" --help | sed -n '/^Other commands/,/^$/s/^  sweep \([a-z]*\).*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi
    case $previous in
    --out | -o) _sweep_offer_files ;;
    --cases) _sweep_offer_files csv CSV tsv txt xlsx ;;
    --run) [[ $command != trace ]] || _sweep_offer -W all ;;
    --study) _sweep_offer_files ini ;;
    --from)
        share=$(dirname "$(readlink -f "$(command -v "$program")")")
        _sweep_offer -W "$(find "$share"/{..,.}/share/sweep/studies/ -maxdepth 1 -name '*.ini' \
            -printf '%f\n' 2>/dev/null | sed 's/\.ini$//')"
        _sweep_offer -f -X '!*.fmu'
        ;;
    --set | --threads | -j | --shard | --step | --signals | --points | --rtol | --atol) ;;
    *)
        if [[ $current == -* ]]; then
            _sweep_offer -W "$("$program" ${command:+"$command"} --help |
                sed -n 's/^  ... \(--[a-z-]*\).*/\1/p')"
        elif [[ $command == merge || $command == compare || $command == new ]]; then
            _sweep_offer_files
        else
            ((COMP_CWORD > 1)) || _sweep_offer -W "$commands"
            _sweep_offer_files ini
            [[ $command != show ]] || _sweep_offer -f -X '!*.fmu'
        fi
        ;;
    esac
}

complete -F _sweep sweep
