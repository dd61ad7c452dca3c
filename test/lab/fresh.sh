# shellcheck shell=bash
# fresh FILE INPUTS: whether FILE exists and was made from INPUTS.
fresh() { [[ -e $1 && $(cat "$1.inputs" 2>/dev/null) == "$2" ]]; }
