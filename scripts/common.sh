# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the checkout.

set -euo pipefail
SCRIPT=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The distribution's Python is the one that has the distribution's pytest.
export PYTHON=/usr/bin/python3
export PYTHONPATH=$PWD/tests

# shellcheck disable=SC2034,SC2054
SANITIZE=(-Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1)

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$SCRIPT"
    exit
}

step() {
    echo "== $*" >&2
}

[[ ${1:-} == --help ]] && grep --quiet "^# Usage" "$SCRIPT" && usage

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "this needs root or sudo: $*"
    fi
}

# as_root for tests, keeping their settings. Only the cache is left as root's: it holds whole
# systems, whose files must keep their owners.
test_as_root() {
    local status=0
    as_root env "PYTHONPATH=$PYTHONPATH" PYTHONDONTWRITEBYTECODE=1 \
        "PULSAR_BUILD=${PULSAR_BUILD:-build}" "PULSAR_CACHE=${PULSAR_CACHE:-build-cache}" \
        "PULSAR_GCORE=${PULSAR_GCORE:-}" "$@" || status=$?
    ((EUID == 0)) || [[ ! -d ${PULSAR_BUILD:-} ]] || sudo chown --recursive "$EUID" "$PULSAR_BUILD"
    return $status
}

# configure FOLDER [MESON OPTION...]
configure() {
    local again=()
    [[ -f $1/build.ninja ]] && again=(--reconfigure)
    quietly meson setup "${again[@]}" "$@"
}

# The project's files that match the patterns, committed or not.
project_files() {
    local file
    git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        [[ ! -f $file ]] || echo "$file"
    done
}
