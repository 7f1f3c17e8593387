runtime_sources += files('parking.c', 'quota.c', 'thread.c', 'topology.c')
