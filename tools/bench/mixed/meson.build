# The runners of the mixed section.
mixed_runner = declare_dependency(
  link_with: static_library('bench-mixed', 'cases.c', 'main.c', 'plan.c', 'run.c', 'sparse.c', '../support.c',
    '../workloads/graph.c', include_directories: '..', dependencies: area_bound),
  include_directories: '..', dependencies: [opencl, libm])

bench_programs += executable('weft-bench-mixed-weft', 'weft.c', dependencies: [mixed_runner, weft])
