area_bound = declare_dependency(link_with: static_library('area-bound', 'bound.c'),
  include_directories: internal_include, dependencies: libm)
if not glib.found()
  weft_replay = []
  subdir_done()
endif

subdir('machines')
# Tests link it too, to run programs of their own in virtual time.
weft_replay = declare_dependency(
  link_with: static_library('weft-replay', simulated_sources, 'command.c', 'job.c', 'lockstep.c', 'machine.c',
    'machine_file.c', 'metering.c', 'network.c', 'preparation.c', 'program.c', 'simulator.c', 'speedups.c',
    'workload.c',
    c_args: ['-DMACHINES_SHIPPED="@0@"'.format(', '.join(machine_names)),
             '-DMACHINES_FROM_COMMAND="@0@"'.format('..' / machine_folder),
             '-DMACHINES_INSTALLED="@0@"'.format(get_option('prefix') / machine_folder)],
    dependencies: [trace_reader, area_bound]),
  dependencies: [trace_reader, area_bound])
