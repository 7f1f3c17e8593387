runtime_sources += files('engine.c', 'family.c', 'frame.c', 'borrowing.c', 'pool.c', 'run.c', 'timing.c', 'top.c',
  'wakeup.c')
