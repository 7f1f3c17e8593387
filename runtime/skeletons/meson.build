runtime_sources += files('check.c', 'regions.c', 'tally.c', 'tasks.c')
