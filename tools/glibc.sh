# shellcheck shell=bash disable=SC2154 # tools/dev sets $root
# For tools/dev: builds libweft and libweft-mpi against the oldest glibc that they support.

oldest_glibc=2.28

# Links the headers of the libraries that Weft needs into a folder, since /usr/include also has the newer glibc's.
glibc_borrow_headers() { # FOLDER
    local name path
    mkdir -p "$1"
    for name in hwloc.h hwloc numa.h numaif.h CL; do ln -sfn "/usr/include/$name" "$1/$name"; done
    path=/usr/include/$(gcc -print-multiarch)
    mkdir -p "$1/multiarch"
    [[ ! -d $path/hwloc ]] || ln -sfn "$path/hwloc" "$1/multiarch/hwloc"
}

glibc_newest_needed() { # LIBRARY
    objdump --dynamic-syms "$1" | grep -oP 'GLIBC_\K[0-9.]+' | sort --version-sort | tail -n 1
}

command_glibc() {
    local folder=$root/build-glibc library newest sysroot
    packages_ensure "${mpi_packages[@]}"
    sysroot=${GLIBC_SYSROOT-$folder/conda/x86_64-conda-linux-gnu/sysroot}
    if [[ ! -d $sysroot ]]; then
        command -v micromamba >/dev/null || die "install micromamba, or set GLIBC_SYSROOT to a glibc $oldest_glibc"
        micromamba create --yes --quiet --prefix "$folder/conda" --override-channels --channel conda-forge \
            "sysroot_linux-64=$oldest_glibc"
    fi
    glibc_borrow_headers "$folder/include"

    # The other libraries are this machine's, and need its glibc. Only Weft's own symbols have to resolve.
    CC=gcc setup_is_quiet=1 build_configure build-glibc/build --werror -D{tests,examples,bench,weftcc}=disabled -Dmpi=enabled \
        -Dc_args="['--sysroot=$sysroot', '-isystem', '$folder/include', '-isystem', '$folder/include/multiarch']" \
        -Dc_link_args="['--sysroot=$sysroot', '-B$sysroot/usr/lib64', '-L$sysroot/usr/lib64', '-Wl,--allow-shlib-undefined']"
    for library in weft weft-mpi; do
        library=$(ninja -C "$folder/build" -t targets all | grep -oP "^lib$library\.so\.\d+\.\d+\.\d+(?=:)")
        build_make build-glibc/build "$library"
        newest=$(glibc_newest_needed "$folder/build/$library")
        printf '%s\n' "$newest" "$oldest_glibc" | sort --version-sort --check=quiet || die "$library needs glibc $newest"
        say "$library builds against glibc $oldest_glibc"
    done
}
