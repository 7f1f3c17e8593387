runtime_sources += files('deferred.c', 'lifecycle.c', 'machine.c', 'queries.c', 'release.c', 'shortcut.c',
  'stats.c', 'submit.c', 'users.c', 'wait.c')
