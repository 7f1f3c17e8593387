runtime_sources += files('inheritance.c', 'progress.c', 'standin.c')
