runtime_sources += files('engine.c', 'family.c', 'frame.c', 'run.c', 'top.c')
