simulations_openmp = dependency('openmp', language: 'c', required: false)
if not (bench_peers and simulations_openmp.found() and is_variable('simulation') and is_variable('message_delay'))
  message('The benchmark leaves out the simulations: it needs them, OpenMP, MPI and a build with no sanitizer')
  subdir_done()
endif

# Each example once more, and its baseline, both with messages that can be delayed.
simulation_runners = []
foreach name, parts : {'gas': [gas_sources, gas_scheme, gas_parts],
                       'calcium': [calcium_sources, calcium_scheme, calcium_parts]}
  late = [parts[2], message_delay, declare_dependency(sources: ['late.c', '../support.c'])]
  simulation_runners += [
    executable('weft-bench-@0@-weft'.format(name), parts[0], dependencies: late, export_dynamic: true),
    executable('weft-bench-@0@-openmp'.format(name), name + '.c', 'slab.c', parts[1],
      c_args: [simulation_kernel_flags, '-Wno-unknown-pragmas'], dependencies: [late, simulations_openmp]),
  ]
endforeach
