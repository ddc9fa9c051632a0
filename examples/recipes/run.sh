#!/usr/bin/env bash
# Runs the recipes beside this file, each in an environment of its own, since their pins clash.
#
#   examples/recipes/run.sh [agilerl] [benchmarl] [jax] [rllib] [skrl]
#
# PYTHON names the interpreter, and RECIPE_ENVS a folder in which to keep the environments.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
project=$(cd "$here/../.." && pwd)
torch="torch==2.13.0"
export PYTHONHASHSEED=0 # RLlib keeps agents in sets, so a seed replays only with this

[ $# -gt 0 ] || set -- agilerl benchmarl jax rllib skrl
for recipe in "$@"; do
    if [ ! -f "$here/${recipe}_recipe.py" ]; then
        echo "unknown recipe '$recipe'. Allowed: agilerl, benchmarl, jax, rllib, skrl" >&2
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
    [ "$recipe" = jax ] || install "$torch"
    case $recipe in
    agilerl)
        install "$torch" "$project" "pettingzoo<1.27" "tensordict==0.13.0" \
            accelerate dill fastrand tqdm wandb "peft==0.21.0" "transformers==5.14.1"
        # It imports peft without asking for it. It asks for JAX, Minari with all its extras and
        # more, which IPPO doesn't import.
        install --no-deps "agilerl==2.58.*" "agilerl-arena==1.29.*"
        ;;
    benchmarl)
        install "$torch" "$project" "torchrl>=0.11,<0.12" hydra-core tqdm
        # It also asks for torchvision and av, which only its videos need.
        install --no-deps "benchmarl==1.5.*"
        ;;
    jax)
        install "$project" "jax==0.10.*" optax
        ;;
    rllib)
        install "$torch" "$project" "ray[rllib]==2.61.*"
        ;;
    skrl)
        install "$torch" "$project" "skrl==2.1.*"
        ;;
    esac
    "$python" "$here/${recipe}_recipe.py"
done
