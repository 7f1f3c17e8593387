runtime_sources += files('heartbeat.c', 'parking.c', 'quota.c', 'signals.c', 'stack_size.c', 'thread.c',
  'topology.c')
