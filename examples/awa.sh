#!/bin/bash
# Learn ten new animals from a few shots each, on the data of Sharmanska, Quadrianto and Lampert.
#
# Usage: awa.sh DATA WORK [OPTION...]
# DATA holds surf.npz and the lists of Animals with Attributes. The options go to `evaluate few-shot`.
# Set ATTRTOOL_RECIPE=paper for the paper's autoencoder and its whole grid.
set -euo pipefail
data=$(realpath "$1")
mkdir -p "$2" && cd "$2"
shift 2
export ATTRTOOL_SKIP_CURRENT=1
predictor=prototype
[[ ${ATTRTOOL_RECIPE:-} != paper ]] || predictor=logistic

attrtool import-features "$data/surf.npz" -o features.h5
attrtool init-assoc --table "$data/predicate-matrix-binary.txt" --classes "$data/classes.txt" \
  --attributes "$data/predicates.txt" --unseen "$data/testclasses.txt" -o assoc.h5
attrtool train-attributes assoc.h5 features.h5 --predictor "$predictor" -o model.h5
attrtool evaluate few-shot model.h5 features.h5 --plot few-shot.pdf "$@"
