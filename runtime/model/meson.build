runtime_sources += files('cost_file.c', 'costs.c', 'curve.c', 'kernels.c')
