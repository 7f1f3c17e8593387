runtime_sources += files('clock.c', 'error.c', 'eventcount.c', 'fence.c', 'launcher.c', 'plugin.c',
  'sanitizer.c', 'settings.c', 'spin.c', 'unwind.c', 'vector.c')
