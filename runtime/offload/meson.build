runtime_sources += files('chain.c', 'device_set.c', 'launch.c', 'lookahead.c', 'offload.c',
  'zero_copy.c')
