runtime_sources += files('parking.c', 'quota.c', 'signals.c', 'stack_size.c', 'thread.c', 'topology.c')
