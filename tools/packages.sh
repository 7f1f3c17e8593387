# shellcheck shell=bash disable=SC2034 # tools/dev uses the lists
# For tools/dev: what each job needs, by its name in Debian, and how to find and install it.

library_packages=(gcc libc6-dev meson ninja-build pkg-config libhwloc-dev libnuma-dev opencl-headers
    ocl-icd-opencl-dev)
demo_packages=(libopenblas-pthread-dev liblapacke-dev libclblast-dev libpng-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
fortran_packages=(gfortran)
# Without g++, c++ would be Clang until a later command installs it, and then change under the build.
tool_packages=(libglib2.0-dev libjansson-dev libgsl-dev libcsv-dev libdw-dev g++ clang libclang-dev help2man)
# For the tests of reports and exports.
reader_packages=(chromium-headless-shell gfortran graphviz jq pajeng)
bench_packages=(g++ clang libomp-dev libstarpu-dev libtbb-dev libopenblas-pthread-dev liblapacke-dev
    "${mpi_packages[@]}")
# Without one of these, the build leaves a part out and says so.
optional_packages=(libclang-rt-dev libomp-dev libstarpu-dev libtbb-dev chromium-headless-shell oclgrind)

program_links() { # HEADER COMPILER [FLAG...]
    local header=$1
    shift
    printf '#include <%s>\nint main(void) { return 0; }\n' "$header" | "$1" -x c - "${@:2}" -o /dev/null
}

# Looks for the thing itself, not for the package, so that it may have come from anywhere.
package_present() {
    case $1 in
    libc6-dev) program_links stdio.h cc ;;
    ninja-build) command -v ninja ;;
    libhwloc-dev) pkg-config --exists hwloc ;;
    libnuma-dev) pkg-config --exists numa ;;
    opencl-headers) program_links CL/cl.h cc ;;
    ocl-icd-opencl-dev) pkg-config --exists OpenCL ;;
    pocl-opencl-icd) compgen -G '/etc/OpenCL/vendors/*pocl*.icd' ;;
    check) pkg-config --exists check ;;
    libopenblas-pthread-dev) pkg-config --variable=libdir openblas | grep -v openblas-serial ;;
    liblapacke-dev) pkg-config --exists lapacke ;;
    libclblast-dev) pkg-config --exists clblast ;;
    libstarpu-dev) pkg-config --exists starpu-1.3 || pkg-config --exists starpu-1.4 ;;
    libglib2.0-dev) pkg-config --exists glib-2.0 ;;
    libjansson-dev) pkg-config --exists jansson ;;
    libclang-dev) ls "$(clang -print-resource-dir)/../../../include/clang-c/Index.h" ||
        program_links clang-c/Index.h cc ;;
    libpng-dev) pkg-config --exists libpng ;;
    libdw-dev) pkg-config --exists libdw ;;
    libgsl-dev) pkg-config --exists gsl ;;
    libcsv-dev) program_links csv.h cc -lcsv ;;
    chromium-headless-shell) command -v "$1" || command -v chromium ;;
    gcc-aarch64-linux-gnu) command -v aarch64-linux-gnu-gcc ;;
    libc6-dev-arm64-cross) program_links stdio.h aarch64-linux-gnu-gcc ;;
    qemu-user) command -v qemu-aarch64 ;;
    llvm) command -v llvm-symbolizer ;;
    xz-utils) command -v xz ;;
    graphviz) command -v dot ;;
    pajeng) command -v pj_dump ;;
    node-typescript) command -v tsc ;;
    libopenmpi-dev) command -v mpicc ;;
    openmpi-bin) command -v mpiexec ;;
    libtbb-dev) pkg-config --exists tbb ;;
    libomp-dev) program_links omp.h clang -fopenmp ;;
    libclang-rt-dev) program_links stdio.h clang -fsanitize=thread ;;
    # A static link names hwloc's own libraries, and libhwloc-dev does not bring this one.
    libudev-dev) pkg-config --exists libudev || pkg-config --static --libs hwloc | grep -v -e -ludev ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

package_optional() {
    [[ " ${optional_packages[*]} " == *" $1 "* ]]
}

apt_run() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" </dev/null
}

packages_install() {
    local package wanted=()
    say "installing $*"
    # Package lists may be absent or stale, and one unreachable source need not stop the install.
    apt_run update || say "apt-get update failed; trying the lists that are there"
    for package; do
        if ! package_optional "$package" || apt-get --simulate install "$package" >/dev/null 2>&1; then
            wanted+=("$package")
        fi
    done
    apt_run install --yes --no-install-recommends --no-upgrade "${wanted[@]}" >/dev/null ||
        say "apt-get could not install them"
}

packages_missing() {
    local package
    for package in $(printf '%s\n' "$@" | sort -u); do
        package_present "$package" || echo "$package"
    done
}

packages_ensure() {
    local package missing lacking=()
    mapfile -t missing < <(packages_missing "${library_packages[@]}" "$@")
    if ((${#missing[@]})) && [[ -e /etc/debian_version ]] && { ((EUID == 0)) || command -v sudo >/dev/null; }; then
        packages_install "${missing[@]}"
        mapfile -t missing < <(packages_missing "${missing[@]}")
    fi
    for package in "${missing[@]}"; do
        if package_optional "$package"; then
            say "going on without $package (its name in Debian)"
        else
            lacking+=("$package")
        fi
    done
    ((${#lacking[@]} == 0)) || die "install these first (by their names in Debian): ${lacking[*]}"
}

# Any OpenCL driver will do for a run, and PoCL is the one that works everywhere.
driver_package() {
    [[ ${OCL_ICD_VENDORS-}${OCL_ICD_FILENAMES-} ]] || compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null ||
        echo pocl-opencl-icd
}
