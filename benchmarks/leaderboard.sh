#!/usr/bin/env bash
# Makes or verifies the published leaderboard. Further options go to sedboard.
#
#     benchmarks/leaderboard.sh run|verify DATA [OPTION...]
#
# DATA holds the folders dcase2016-task2-rebuilt, nips4bplus, mdb-drums, urbansound8k-subset and
# backgrounds.
set -euo pipefail
action=$1 data=$(realpath "$2")
shift 2
board=$(dirname "$0")/../leaderboard
views=$(mktemp -d)
trap 'rm -r "$views"' EXIT

# A folder of links to a data folder, with the dataset.toml on standard input.
view() {
    mkdir "$views/$1"
    ln -s "$data/$1"/* "$views/$1"
    cat >"$views/$1/dataset.toml"
}
view nips4bplus <<'TOML'
title = "NIPS4Bplus"
caveats = ["partial: recordings 1 to 350", "re-encoded"]
licence = "Labels CC BY 4.0"
citation = "Recordings from NIPS4B 2013; labels by Morfi, Stowell and Pamula"
TOML
view mdb-drums <<'TOML'
title = "MDB Drums"
caveats = ["partial: 13 tracks", "re-encoded"]
licence = "CC BY-NC-SA 4.0"
citation = "Southall, Wu, Lerch and Hockman: MDB Drums"
TOML

dcase=(-D "dcase2016-task2=$data/dcase2016-task2-rebuilt")
birds=(-D "$views/nips4bplus")
drums=(-D "$views/mdb-drums")
sizes=train_clips=1500,dev_clips=150,test_clips=500
mixes=(
    -D "urban-mix:events=$data/urbansound8k-subset,backgrounds=$data/backgrounds,$sizes"
    -D "office-mix:events=$data/dcase2016-task2-rebuilt,backgrounds=$data/backgrounds"
)

if [[ $action == verify ]]; then
    sedboard verify "$board" --require-data "${dcase[@]}" "${birds[@]}" "${drums[@]}" "${mixes[@]}" "$@"
    exit
fi
run=(sedboard run --out "$board" "$@")
"${run[@]}" -D demo "${dcase[@]}" "${birds[@]}"
"${run[@]}" "${birds[@]}" "${drums[@]}" --protocol saliency-onset-50ms
"${run[@]}" "${birds[@]}" --protocol saliency-onset-50ms -d onset-crnn
"${run[@]}" "${dcase[@]}" -d dcase2016-nmf
"${run[@]}" "${mixes[@]}" --train
