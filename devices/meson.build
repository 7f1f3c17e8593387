subdir('opencl')
device_sources = files('backends.c', 'cpu/cpu.c') + opencl_sources
no_device_sources = files('none.c')
# Not in the library: only replay and the tests link it.
simulated_sources = files('simulated/simulated.c', 'simulated/timeline.c')
