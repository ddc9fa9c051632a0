#!/usr/bin/env bash
# Runs the BenchMARL and RLlib recipes, each in an environment of its own, since their pins clash.
#
#   examples/recipes/run.sh [benchmarl] [rllib]
#
# PYTHON names the interpreter, and RECIPE_ENVS a folder in which to keep the environments.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
project=$(cd "$here/../.." && pwd)
torch="torch==2.13.0"
export PYTHONHASHSEED=0 # RLlib keeps agents in sets, so a seed replays only with this

[ $# -gt 0 ] || set -- benchmarl rllib
for recipe in "$@"; do
    if [ ! -f "$here/${recipe}_recipe.py" ]; then
        echo "unknown recipe '$recipe'. Allowed: benchmarl, rllib" >&2
        exit 2
    fi
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
envs=${RECIPE_ENVS:-$scratch}

install() { "$python" -m pip install --quiet --no-compile --disable-pip-version-check "$@"; }

for recipe in "$@"; do
    echo "== $recipe"
    python=$envs/$recipe/bin/python
    [ -x "$python" ] || "${PYTHON:-python3}" -m venv "$envs/$recipe"
    install "$torch"
    if [ "$recipe" = benchmarl ]; then
        install "$torch" "$project" "torchrl>=0.11,<0.12" hydra-core tqdm
        # It also asks for torchvision and av, which only its videos need.
        install --no-deps "benchmarl==1.5.*"
    else
        install "$torch" "$project" "ray[rllib]==2.61.*"
    fi
    "$python" "$here/${recipe}_recipe.py"
done
