# shellcheck shell=bash
# Completion of clfleet for bash. Subcommands, options and steps come from the command's --help.

# _clfleet_help PROGRAM [SUBCOMMAND]
_clfleet_help() {
    CLFLEET_MPI=off "${1/#\~\//$HOME/}" "${@:2}" --help 2>/dev/null
}

# _clfleet_steps PROGRAM: prints each step, with "=" if it takes a value.
_clfleet_steps() {
    _clfleet_help "$1" filter | sed -nE '/^Steps/,/^$/ s/^  ([a-z]([^ ]| [^ ])*).*/\1/p' |
        tr ' ' '\n' | sed 's/=.*/=/'
}

# _clfleet_values NAME: prints the words that an option or a step takes, if it has a fixed set.
_clfleet_values() {
    case $1 in
    --border) echo reflect nearest mirror wrap constant ;;
    --compression) echo none deflate lzw zstd ;;
    --devices) echo auto all gpu cpu idle pci: name: ;;
    --format) echo tif npy png jpg pgm ppm ;;
    --schedule) echo adaptive static ;;
    --type) echo u8 i8 u16 i16 u32 i32 u64 i64 f32 f64 ;;
    close | dilate | erode | median | open | tophat) echo disk: ball: ;;
    distance | fill | label) echo 3d ;;
    project) echo max min mean sum ;;
    threshold) echo otsu ;;
    esac
}

# _clfleet_place PROGRAM: reads the subcommand's words before the cursor. Sets `owner` to the
# option or step whose value is being typed, if any, and `operands` to how many others there are.
_clfleet_place() {
    local help word earlier
    help=$(_clfleet_help "$1" "${COMP_WORDS[1]}")
    read -ra earlier <<<"${COMP_LINE:0:COMP_POINT}_"
    for word in "${earlier[@]:2:${#earlier[@]}-3}"; do
        if [[ -n $owner ]]; then
            owner=''
        elif [[ $word != -* ]]; then
            operands=$((operands + 1))
            [[ ${COMP_WORDS[1]} != exec ]] || return 0 # The rest is the program's.
        elif [[ $help == *"  $word="* ]]; then
            owner=$word
        fi
    done
    [[ -n $owner || ${earlier[-1]} != *=* ]] || owner=${earlier[-1]%%=*}
}

_clfleet() {
    local program=$1 word=$2 subcommand=${COMP_WORDS[1]} owner='' operands=0 words='' head=''
    if ((COMP_CWORD == 1)); then
        words="--help --version $(_clfleet_help "$program" | sed -nE 's/^  ([a-z]+) .*/\1/p')"
    else
        _clfleet_place "$program"
        if [[ $subcommand == exec && $operands -gt 0 ]]; then
            words=''
        elif [[ $word == -* ]]; then
            words=$(_clfleet_help "$program" "$subcommand" |
                sed -nE 's/^  (-., )?(--[^ =]+).*/\2/p')
        elif [[ -n $owner ]]; then
            words=$(_clfleet_values "$owner")
            [[ $word != *,* ]] || head=${word%,*},
        elif [[ $subcommand == filter && -f $3 && -n $word && -n $(compgen -f -- "$word") ]]; then
            words='' # After a file may come another input, or the folder.
        elif [[ $subcommand == filter && $operands -ge 2 ]]; then
            words=$(_clfleet_steps "$program")
        elif [[ $subcommand == exec && $word != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -P "$head" -W "$words" -- "${word#"$head"}")
    [[ ${COMPREPLY[0]-} != *[=:] ]] || compopt -o nospace
}

# Where no word fits, bash offers files.
complete -o default -F _clfleet clfleet clfleet-mpi
