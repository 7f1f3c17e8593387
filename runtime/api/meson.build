runtime_sources += files('deferred.c', 'lifecycle.c', 'machine.c', 'queries.c', 'release.c', 'stats.c',
  'submit.c', 'unrecorded.c', 'users.c', 'wait.c')
