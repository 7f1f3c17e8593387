calcium_scheme = files('scheme.c')
calcium_parts = declare_dependency(include_directories: '.', dependencies: simulation,
  link_with: static_library('calcium', 'problem.c', dependencies: simulation))
calcium_sources = [files('main.c'), annotated_c.process(calcium_scheme, extra_args: simulation_kernel_flags)]
calcium = executable('calcium', calcium_sources, dependencies: calcium_parts)
