#!/usr/bin/env bash
# Uses the last commit in each way that docs/installing.md gives, with that page's own files.
# It builds Weft three times, so it is for `tools/dev package`; install.sh has what is quick.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/check.sh"
unset CFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH
"$SOURCE/tests/docs/extract.sh" manual >/dev/null && git clone --quiet "$SOURCE" clone || exit
export HOME=$PWD/home
mkdir home no-drivers
cp "$SOURCE/tests/project/programs/saxpy.c" prog.c

tarball_make() {
    meson setup -D{examples,bench,tests}=disabled clone/build clone && meson dist -C clone/build --no-tests &&
        cp clone/build/meson-dist/*.tar.xz .
}

# The factorisation checks its own result.
tarball_serves() {
    # shellcheck disable=SC2016 # the inner shell expands it
    bash -ec 'source manual/installing/tarball.sh
        cc -O2 examples/example.c examples/cholesky/{main,factor,census,kernels}.c -o demo -lm \
            $(pkg-config --cflags --libs weft openblas lapacke clblast OpenCL)
        WEFT_TRACE=demo.trace ./demo n=420 tile=64 && weft report demo.trace'
}

subproject_serves() {
    mkdir -p outer/subprojects && cp prog.c manual/installing/meson.build outer &&
        sed "s|/path/to/weft|$PWD/clone|" manual/installing/weft.wrap >outer/subprojects/weft.wrap &&
        meson setup --force-fallback-for=weft outer/build outer && ninja -C outer/build prog &&
        prints '^0$' outer/build/prog
}

least_serves() {
    local flags
    meson setup --prefix="$PWD/least" --libdir=lib -D{mpi,weftcc,examples,bench,tests}=disabled least-build clone &&
        meson install -C least-build && [[ ! -e least/bin/weftcc && ! -e least/lib/libweft-mpi.so ]] || return
    export PKG_CONFIG_PATH=$PWD/least/lib/pkgconfig LD_LIBRARY_PATH=$PWD/least/lib OCL_ICD_VENDORS=$PWD/no-drivers
    read -ra flags < <(pkg-config --cflags --libs weft)
    prints 'none found' least/bin/weft info && cc prog.c "${flags[@]}" -o prog && prints '^0$' ./prog
}

check "meson dist makes a tarball" tarball_make &&
    check "installed from it, Weft runs the demo's factorisation" prints 'residual .*: right' tarball_serves
check "a subproject from a git URL runs a program" subproject_serves
check "so does a build with no MPI, libclang or OpenCL driver" least_serves
