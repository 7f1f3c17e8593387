# shellcheck shell=bash disable=SC2154 # tools/dev sets the variables
# For tools/dev: the OpenMP tests, built by conda-forge's newest GCC and run on its libgomp.

# Weft itself is built by this machine's compiler, as it would be for a user.
command_openmp() {
    local folder=build-openmp name
    local prefix=$root/$folder/conda
    local tools=$prefix/bin/x86_64-conda-linux-gnu
    packages_ensure check jq "${tool_packages[@]}"
    if [[ ! -x $tools-gfortran ]]; then
        command -v micromamba >/dev/null || die "install micromamba, which fetches the compilers"
        say "installing GCC in $prefix"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            {gcc,gxx,gfortran}_linux-64
    fi
    {
        echo '[binaries]'
        for name in gcc g++ gfortran; do echo "$name = '$tools-$name'"; done
    } >"$root/$folder/compilers.ini"
    setup_is_quiet=1 build_configure "$folder" --native-file="$root/$folder/compilers.ini" --buildtype=release \
        -D{examples,bench,weftcc,mpi}=disabled
    build_make "$folder" openmp-tests
    [[ $(ldd "$root/$folder/tests/openmp/tasks") == *"libgomp.so.1 => $prefix/"* ]] ||
        die "the tests would not run on the libgomp in $prefix"
    tests_run "$folder" --suite openmp "$@"
    printf '%s' "$failures"
    echo "With GCC $("$tools-gcc" -dumpfullversion): $passed passed, $failed failed"
    ((failed == 0 && passed > 0))
}
