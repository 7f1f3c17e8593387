# shellcheck shell=bash disable=SC2154 # tools/dev sets the variables
# For tools/dev: the tests of several ranks, under each MPI and each way of reaching the other ranks.

# Debian 12's MPICH 4.0 would not do: over TCP, its MPI_Finalize hangs in programs that use no Weft at all.
mpich_fetch() { # FOLDER
    command -v micromamba >/dev/null || die "install micromamba, or set MPICH to the folder of an installed MPICH"
    say "installing MPICH in $1"
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge mpich
}

# Shows the build only MPICH's launcher and library, and not whatever else is installed beside them.
mpich_expose() { # MPICH FOLDER
    mkdir -p "$2"
    printf '#!/bin/sh\nexec "%s/bin/mpiexec" "$@"\n' "$1" >"$2/mpiexec"
    chmod +x "$2/mpiexec"
    cat >"$2/mpich.pc" <<END
Name: mpich
Description: MPICH, for Weft's tests
Version: 0
Cflags: -I$1/include
Libs: -L$1/lib -Wl,-rpath,$1/lib -lmpich
END
}

cluster_run() { # MPI [MESON-TEST-ARGUMENT...]
    local folder=build-$1 network before options=(-Dmpi=enabled)
    [[ $1 != mpich ]] || options+=(-Dmpi_package=mpich)
    setup_is_quiet=1 build_configure "$folder" --buildtype=release -D{examples,bench,weftcc}=disabled "${options[@]}"
    say "building in $folder/"
    # Meson builds what these tests need, and the wrapper keeps them from running.
    meson test -C "$root/$folder" --quiet --wrapper true "${@:2}" | sed '/^\[[0-9]*\/[0-9]*\] /d; /^ninja: /d' >&2
    for network in shared-memory tcp; do
        before="$passed $failed"
        RANKS_NETWORK=$network tests_run "$folder" "${@:2}"
        summary+="$1 over $network: $((passed - ${before% *})) passed, $((failed - ${before#* })) failed"$'\n'
    done
}

command_cluster() {
    local mpi mpis=() summary='' mpich=${MPICH-$root/build-mpich/conda} exposed=$root/build-mpich/exposed
    while [[ ${1-} =~ ^(openmpi|mpich)$ ]]; do
        mpis+=("$1")
        shift
    done
    ((${#mpis[@]})) || mpis=(openmpi mpich)
    (($#)) || set -- --suite cluster --suite arrays
    packages_ensure check jq pocl-opencl-icd "${tool_packages[@]}" "${mpi_packages[@]}"
    for mpi in "${mpis[@]}"; do
        if [[ $mpi == openmpi ]]; then
            cluster_run openmpi "$@"
        else
            [[ ${MPICH-} || -e $mpich/bin/mpiexec ]] || mpich_fetch "$mpich"
            mpich_expose "$mpich" "$exposed"
            PATH=$exposed:$PATH PKG_CONFIG_PATH=$exposed${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH} cluster_run mpich "$@"
        fi
    done
    printf '%s%s' "$failures" "$summary"
    echo "$passed passed, $failed failed"
    ((failed == 0 && passed > 0))
}
