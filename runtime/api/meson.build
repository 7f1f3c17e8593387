runtime_sources += files('deferred.c', 'lifecycle.c', 'machine.c', 'release.c', 'shortcut.c', 'stats.c',
  'submit.c', 'users.c', 'wait.c')
