#!/usr/bin/env bash
# Judges every solution of tests/fixtures/behaviours again and again while every core is busy, and
# fails if a verdict is ever not the expected one.
#
# Usage: benches/stability.sh [ROUNDS]     50 rounds by default; CASEBOOK names another executable
set -euo pipefail

rounds=${1:-50}
repository=$(cd "$(dirname "$0")/.." && pwd)
if [[ -z ${CASEBOOK:-} ]]; then
    cargo build --quiet --release --manifest-path "$repository/Cargo.toml"
    CASEBOOK=${CARGO_TARGET_DIR:-$repository/target}/release/casebook
fi
casebook=$(realpath "$(command -v "$CASEBOOK")")
unset CARGO_TARGET_DIR

archive=$(mktemp -d)
burners=()
trap 'kill "${burners[@]}" 2>/dev/null || true; rm -rf "$archive"' EXIT
"$casebook" init "$archive" >/dev/null
cd "$archive"
rm -r problems/example.rs cases/example
cp -R "$repository/tests/fixtures/behaviours/." .
mkdir expected found

# Writes "SOLUTION VERDICT" for each solution of a problem to found/.
judge() {
    local solutions
    mapfile -t solutions < <(sed 's/^/--solution=/; s/ .*//' "expected/$1")
    { "$casebook" run "$1" --jobs 4 --format json "${solutions[@]}" 2>/dev/null || true; } |
        awk -F '"' '$2 == "solution" { name = $4 } $2 == "verdict" { print name, $4 }' >"found/$1"
}

problems=()
for module in problems/*.rs; do
    problems+=("$(basename "$module" .rs)")
    sed -n 's/^behaviour!("\([^"]*\)", \([A-Z]*\),.*/\1 \2/p' "$module" >"expected/${problems[-1]}"
done
# Builds every module while the machine is still quiet. One main solution is RAN, which exits 1.
"$casebook" run >/dev/null || [[ $? == 1 ]]

for _ in $(seq "$(nproc)"); do
    while :; do :; done &
    burners+=($!)
done

failed=0
for round in $(seq "$rounds"); do
    judges=()
    for problem in "${problems[@]}"; do
        judge "$problem" &
        judges+=($!)
    done
    wait "${judges[@]}"
    if diff -r expected found; then
        echo "round $round: $(cat found/* | wc -l) verdicts as expected"
    else
        echo "round $round: verdicts differ"
        failed=$((failed + 1))
    fi
done
echo "$failed of $rounds rounds differed, in $SECONDS s"
((failed == 0))
