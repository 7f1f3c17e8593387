runtime_sources += files('bell.c', 'clock.c', 'error.c', 'fence.c', 'launcher.c', 'plugin.c', 'sanitizer.c',
  'settings.c', 'spin.c', 'unwind.c', 'vector.c')
