#!/usr/bin/env bash
# Builds, runs and checks sweep, first installing the packages that the task needs.
set -euo pipefail

usage() {
    cat <<'END'
usage: ./build.sh [COMMAND]

  build                   build build/sweep (the default)
  run ARGUMENT...         build, then run sweep: ./build.sh run studies/jump_ramp.ini
  test [FOLDER [FLAG...]] run all tests, or one folder of tests/ with Criterion's flags
  sanitize [FOLDER ...]   the same, built by clang with ASan and UBSan
  lint [FILE...]          check the format and run the linters
  format                  lay out the C files
  bench [ARGUMENT...]     run the benchmarks
  fuzz TARGET [SECONDS]   fuzz a reader: study, formula, table, workbook or fmu
  install [PREFIX]        install the program, the studies and the manual (default /usr/local)
  package                 make a .deb in build/

SWEEP_NO_INSTALL=1 leaves the system's packages alone. CMAKE_OPTIONS is passed to cmake.
END
}

BUILD_PACKAGES=(gcc libc6-dev cmake ninja-build libgsl-dev libcsv-dev libsleef-dev libxxhash-dev
    libminizip-dev zlib1g-dev libexpat1-dev libunistring-dev libcjson-dev liblapack-dev libblas-dev)
TEST_PACKAGES=(libcriterion-dev libopenmpi-dev openmpi-bin chromium poppler-utils
    python3-scipy python3-pandas python3-pip)
CLANG_PACKAGES=(clang libclang-rt-dev libomp-dev)
LINT_PACKAGES=(git clang-format clang-tidy libomp-dev shellcheck mandoc black flake8 mypy
    python3-numpy eslint node-typescript)
BENCH_PACKAGES=(python3 python3-scipy python3-matplotlib g++ libboost-dev libsundials-dev)
DEB_PACKAGES=(dpkg-dev file libopenmpi-dev)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

say() {
    echo "build.sh: $*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    # Ubuntu has Chromium as a snap, and no package of that name that could be installed.
    if [[ $1 == chromium ]] && grep -qs '^ID.*ubuntu' /etc/os-release; then return 0; fi
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Never fails: what is missing as a package may be there by other means, and the build will tell.
need() {
    local package missing=()
    command -v apt-get >/dev/null || return 0
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if [[ -z ${SWEEP_NO_INSTALL:-} ]] && { ((EUID == 0)) || command -v sudo >/dev/null; }; then
        say "installing$( ((EUID == 0)) || echo " through sudo"): ${missing[*]}"
        as_root apt-get update -qq >&2 || true
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
            -o DPkg::Lock::Timeout=120 "${missing[@]}" >&2 && return 0
    fi
    say "packages are missing; as root, run: apt-get install ${missing[*]}"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$root/$1 options
    read -ra options <<<"${CMAKE_OPTIONS:-}"
    if [[ ! -e $folder/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        options+=(-G Ninja)
    fi
    cmake -S "$root" -B "$folder" --log-level=WARNING "${options[@]}" "${@:2}" >/dev/null && return
    say "sweep needs a C compiler with OpenMP, CMake 3.18, and the development files of GSL," \
        "LAPACK, libcsv, SLEEF, xxHash, minizip, Expat, cJSON and libunistring; its tests need" \
        "Criterion. See docs/install.md."
    exit 3
}

# compile FOLDER TARGET
compile() {
    cmake --build "$root/$1" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "$2" >&2
}

build() {
    need "${BUILD_PACKAGES[@]}" "$@"
    configure build
    compile build all
}

# run_tests BUILD_FOLDER [TEST_FOLDER [FLAG...]]
run_tests() {
    # Without these, Criterion counts a test with a leak as passed, and a sanitizer's finding in
    # sweep looks like a failed check.
    export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
    # Up to LLVM 16, the leak check crashes when thread-local storage lands on certain addresses.
    ASAN_OPTIONS+=:intercept_tls_get_addr=0
    # Tests run side by side, where a thread that spins takes the time of another.
    export OMP_WAIT_POLICY=passive
    compile "$1" all
    if [[ ${2:-} == python ]]; then
        (cd "$root/$1" && ctest --tests-regex '^python$' --output-on-failure --no-tests=error)
    elif (($# > 1)); then
        compile "$1" "test_$2"
        "$root/$1/tests/test_$2" "${@:3}"
    else
        compile "$1" tests
        (cd "$root/$1" && ctest --parallel 2 --output-on-failure --no-tests=error)
    fi
}

fuzz() {
    local target=${1:?name a target: study, formula, table, workbook or fmu}
    need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${CLANG_PACKAGES[@]}"
    configure build-fuzz -DCMAKE_C_COMPILER=clang -DSWEEP_FUZZ=ON
    compile build-fuzz "fuzz_$target"
    local corpus=$root/build-fuzz/corpus/$target seeds=("$root/tests/fuzz/$target")
    [[ $target != study ]] || seeds+=("$root/studies")
    mkdir -p "$corpus"
    "$root/build-fuzz/tests/fuzz/fuzz_$target" -max_total_time="${2:-600}" -max_len=8192 \
        -timeout=20 -dict="$root/tests/fuzz/$target.dict" -artifact_prefix="$corpus-" \
        "$corpus" "${seeds[@]}"
}

command=${1:-build}
shift || true
case $command in
build)
    build
    ;;
run)
    build
    exec "$root/build/sweep" "$@"
    ;;
test)
    need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    configure build
    run_tests build "$@"
    ;;
sanitize)
    need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${CLANG_PACKAGES[@]}"
    configure build-sanitize -DCMAKE_C_COMPILER=clang -DSWEEP_SANITIZE=ON
    run_tests build-sanitize "$@"
    ;;
lint)
    build "${TEST_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
    exec "$root/.ci/lint" "$@"
    ;;
format)
    need git clang-format
    cd "$root"
    git ls-files -z --cached --others --exclude-standard '*.[ch]' '*.js' | xargs -0 clang-format -i
    ;;
bench)
    # The guard of speed has no peer but GSL.
    if [[ ${1:-} == --guard ]]; then build python3; else build "${BENCH_PACKAGES[@]}"; fi
    exec "$root/bench/run" "$@"
    ;;
fuzz)
    fuzz "$@"
    ;;
install)
    build
    cmake --install "$root/build" --prefix "${1:-/usr/local}"
    ;;
package)
    build "${DEB_PACKAGES[@]}"
    compile build package
    ;;
help | -h | --help)
    usage
    ;;
*)
    say "unknown command '$command'"
    usage >&2
    exit 2
    ;;
esac
