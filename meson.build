project('weft', 'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'cpp_std=gnu++17', 'buildtype=release', 'warning_level=2',
                    'b_ndebug=if-release'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DCL_TARGET_OPENCL_VERSION=120', language: 'c')
# A subproject's own b_ndebug is ignored, and the assertions validate whole structures.
if meson.is_subproject()
  add_project_arguments('-DNDEBUG', language: 'c')
endif

threads = dependency('threads')
libm = cc.find_library('m')
# Before glibc 2.34, dlopen is in a library of its own.
libdl = cc.find_library('dl', required: false)
opencl = dependency('OpenCL')
core_deps = [threads, libm, libdl, opencl, dependency('hwloc', version: '>= 2.1'), dependency('numa')]

public_include = include_directories('include')
internal_include = include_directories('include', '.')

subdir('runtime')
subdir('scheduler')
subdir('devices')

symbol_versions = meson.current_source_dir() / 'runtime/libweft.map'
core_args = cc.get_supported_arguments('-fno-semantic-interposition', '-fno-plt', '-mprfchw')
# Workers and thread-exit hooks outlive a dlclose, so the code must stay mapped.
libweft = shared_library('weft', runtime_sources, scheduler_sources, device_sources,
  include_directories: internal_include,
  dependencies: core_deps,
  c_args: core_args,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + symbol_versions],
  link_depends: symbol_versions,
  version: meson.project_version(),
  install: true)
weft = declare_dependency(link_with: libweft, include_directories: public_include, dependencies: threads)
meson.override_dependency('weft', weft)

# For the tools and tests that reach past the public headers.
libweft_internal = static_library('weft-internal', objects: libweft.extract_all_objects(recursive: false))
weft_internal = declare_dependency(link_with: libweft_internal, include_directories: internal_include,
  dependencies: core_deps)

# One object with its hidden symbols made local, so that internals cannot clash with a program's names.
joined_object = custom_target('weft-joined.o', input: libweft_internal, output: 'weft-joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'])
sealed_object = custom_target('weft.o', input: joined_object, output: 'weft.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'])
libweft_static = static_library('weft', sealed_object, link_language: 'c', install: true)

install_headers('include/weft.h')
# A back end cannot be loaded from outside the library, so its interface is private.
install_subdir('include/weft', install_dir: get_option('includedir'), exclude_files: 'device.h')
# Plain flags, because naming the packages would make every user install their development files.
import('pkgconfig').generate(libweft,
  description: 'A task runtime for CPU cores and OpenCL devices',
  libraries_private: ['-lOpenCL', '-lhwloc', '-lnuma', '-lm', '-ldl', '-pthread'])

# It has a private copy of the runtime, so that a program's own Weft tasks never meet its OpenMP tasks.
subdir('runtime/openmp')
openmp_symbols = meson.current_source_dir() / 'runtime/openmp/libweft-omp.map'
libweft_omp = shared_library('weft-omp', openmp_sources, no_device_sources,
  dependencies: weft_internal,
  c_args: core_args,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + openmp_symbols],
  link_depends: openmp_symbols,
  version: meson.project_version(),
  install: true)
import('pkgconfig').generate(libweft_omp, description: 'The OpenMP tasks of programs that GCC builds, on Weft')

# It lies beside libweft, which looks for it there.
subdir('runtime/cluster')
if mpi.found()
  mpi_symbol_versions = meson.current_source_dir() / 'runtime/cluster/libweft-mpi.map'
  libweft_mpi = shared_library('weft-mpi', cluster_sources,
    dependencies: [weft, mpi, libm, cc.find_library('dl', required: false)],
    gnu_symbol_visibility: 'hidden',
    link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + mpi_symbol_versions],
    link_depends: mpi_symbol_versions,
    version: meson.project_version(),
    install: true)
  weft_mpi = declare_dependency(link_with: libweft_mpi, dependencies: [weft, mpi])
  meson.override_dependency('weft-mpi', weft_mpi)
  import('pkgconfig').generate(libweft_mpi, description: 'MPI messages as Weft tasks', libraries: [libweft, mpi])
endif

subdir('tools/weft')
subdir('tools/weftcc')

# A project that has Weft as a subproject gets only the libraries and the commands.
if meson.is_subproject()
  subdir_done()
endif

manual_folder = get_option('datadir') / 'doc' / 'weft'
install_subdir('docs', install_dir: manual_folder, strip_directory: true)
subdir('tools/man')

have_cpp = add_languages('cpp', required: false, native: false)
subdir('examples')
subdir('tests/opencl/layer')
subdir('tools/bench')
subdir('tests')
