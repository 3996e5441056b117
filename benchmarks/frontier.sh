#!/usr/bin/env bash
# Short trainings for the harder cases in docs/results.md. Each prints its held-out figures.
set -euo pipefail
data=${BRIARPATCH_DATA:-$(dirname "$0")/../../shared}
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

train() {
  echo "== $1"
  shift
  briarpatch train "$data/data/fairface/train.csv" --task age_40_plus \
    -o "$out/patch.safetensors" "$@"
}

gender=(--sensitive gender --head "$data/bench/vendor-head.safetensors")
worn=(--logit suit --logit "Windsor tie" --logit wig --logit lipstick --logit sunglasses)
others=()
for class in $(seq 20 40 940); do others+=(--logit "$class"); done

train "8 scores" "${gender[@]}" "${worn[@]}" --steps 700 --lam 0.03
train "Race" --sensitive race --steps 400 --batch-size 21 --lam 0.03
train "Women only" "${gender[@]}" --only Female --steps 300
train "32 scores" "${gender[@]}" "${worn[@]}" "${others[@]}" --steps 300 --lam 0.03
