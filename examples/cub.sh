#!/bin/bash
# Name photos of 50 bird species from their articles alone, having trained on photos of 150 others.
#
# Usage: cub.sh DATA WORK
# DATA holds articles/<class>.txt, unseen.txt, and either images/<class>/*.jpg or their features as dinov2-small.npz.
# Set ATTRTOOL_RECIPE=paper for Al-Halah and Stiefelhagen's method.
set -euo pipefail
data=$(realpath "$1")
mkdir -p "$2" && cd "$2"
export ATTRTOOL_SKIP_CURRENT=1

attrtool fetch-articles --source "$data/articles" -o articles.json
attrtool tfidf articles.json --unseen "$data/unseen.txt" -o tfidf.h5
attrtool topics tfidf.h5 -o topics.h5
attrtool select-vocab tfidf.h5 topics.h5 -o vocab.json
attrtool init-assoc tfidf.h5 vocab.json -o assoc.h5

if [[ -f $data/dinov2-small.npz ]]; then
  attrtool import-features "$data/dinov2-small.npz" --backbone facebook/dinov2-small -o features.h5
else
  attrtool extract-features "$data/images" -o features.h5
fi

assoc=assoc.h5
if [[ ${ATTRTOOL_RECIPE:-} == paper ]]; then
  attrtool optimize-assoc assoc.h5 features.h5 -o optimized.h5
  assoc=optimized.h5
fi
attrtool train-attributes "$assoc" features.h5 -o model.h5
attrtool evaluate zero-shot model.h5 features.h5
