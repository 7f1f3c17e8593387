gas_scheme = files('scheme.c')
gas_parts = declare_dependency(include_directories: '.', dependencies: simulation,
  link_with: static_library('gas', 'options.c', 'pace.c', 'problem.c', dependencies: simulation))
gas_sources = [files('main.c'), annotated_c.process(gas_scheme, extra_args: simulation_kernel_flags)]
gas = executable('gas', gas_sources, dependencies: gas_parts)
