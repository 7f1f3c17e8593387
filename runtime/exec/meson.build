runtime_sources += files('borrowing.c', 'engine.c', 'family.c', 'frame.c', 'pool.c', 'run.c', 'timing.c', 'top.c',
  'wakeup.c')
