#!/usr/bin/env bash
# Everything that needs a GPU. Run it from the folder that `cargo xtask gpu` made, on a machine
# with the CUDA toolkit, NumPy and SciPy.
#
#   ./on_gpu.sh [agree] [scipy] [recordings] [live] [sanitize] [bench]    (default: all)
set -uo pipefail
cd "$(dirname "$0")" || exit

agree() { ./test-gpu --nocapture --test-threads 1; }
scipy() { python3 against_scipy.py ./rdaq --backend cuda; }
live() { ./test-no_allocation && python3 live_run.py ./rdaq --backend cuda --rate 50000000; }
bench() { ./rdaq bench --only cuda-spectrum,pipeline; }

recordings() {
    [ -d recordings ] || { echo "not run: this kit was made without --recordings"; return 1; }
    python3 recordings.py ./rdaq recordings --backend cuda
}

sanitize() {
    for tool in memcheck racecheck initcheck synccheck; do
        compute-sanitizer --tool "$tool" --error-exitcode 1 ./test-gpu every_route | tee sanitizer.log &&
            grep -q ' 1 passed' sanitizer.log || return
    done
}

[ $# -gt 0 ] || set -- agree scipy recordings live sanitize bench
failed=()
for step in "$@"; do
    echo "== $step (at $SECONDS s)"
    case $step in
    agree) agree ;;
    scipy) scipy ;;
    recordings) recordings ;;
    live) live ;;
    sanitize) sanitize ;;
    bench) bench ;;
    *) echo "there is no such step" && false ;;
    esac || failed+=("$step")
done
echo "failed: ${failed[*]:-nothing} (after $SECONDS s)"
[ ${#failed[@]} -eq 0 ]
