# The kernels use the vector unit of the machine that builds them, and round as skeletons do.
solver_flags = ['-fopenmp-simd', '-ffp-contract=off'] + cc.get_supported_arguments('-march=native', '-Wno-pass-failed')
# Without LTO, so that either compiler can link it and none inlines a kernel.
solver_library = static_library('solvers', 'grid.c', 'kernels.c', 'main.c', '../support.c', c_args: solver_flags,
  include_directories: '..', override_options: ['b_lto=false'])
solver_parts = declare_dependency(link_with: solver_library, dependencies: libm)

bench_programs += [
  executable('weft-bench-solvers-sequential', 'openmp.c', c_args: '-Wno-unknown-pragmas', include_directories: '..',
    dependencies: solver_parts),
  executable('weft-bench-solvers-weft', annotated_c.process('weft.c', extra_args: solver_flags),
    dependencies: [solver_parts, weft], link_language: 'c'),
]
# Tells clang-tidy and editors the flags of the file that weftcc builds.
static_library('solvers-as-plain-c', 'weft.c', c_args: '-Wno-unknown-pragmas', dependencies: weft,
  build_by_default: false)

foreach name, command : bench_openmp_commands
  bench_programs += custom_target('weft-bench-solvers-' + name,
    input: ['openmp.c', solver_library],
    output: 'weft-bench-solvers-' + name,
    depend_files: ['grid.h', 'kernels.h', 'runner.h'],
    command: [command, '@INPUT@', '-o', '@OUTPUT@', '-lm'],
    build_by_default: true)
endforeach
