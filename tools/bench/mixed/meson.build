mixed_cases = static_library('bench-cases', 'cases.c', 'plan.c', 'sparse.c', include_directories: '..')

# The runners of the mixed section.
mixed_runner = declare_dependency(
  link_with: static_library('bench-mixed', 'main.c', 'run.c', '../support.c', '../workloads/graph.c',
    include_directories: '..', link_whole: mixed_cases, dependencies: area_bound),
  include_directories: '..', dependencies: [opencl, libm])

bench_programs += executable('weft-bench-mixed-weft', 'weft.c', dependencies: [mixed_runner, weft])
if bench_peers and starpu.found()
  bench_programs += executable('weft-bench-mixed-starpu', 'starpu.c', dependencies: [mixed_runner, starpu])
endif

test('mixed checks', find_program('check.sh'),
  args: executable('careless', 'careless.c', dependencies: mixed_runner), suite: 'bench', timeout: 120)
