subdir('opencl')
device_sources = files('backends.c', 'cpu/cpu.c') + opencl_sources
