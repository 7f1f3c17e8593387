runtime_sources += files('deferred.c', 'graphs.c', 'lifecycle.c', 'machine.c', 'queries.c',
  'record.c', 'release.c', 'stats.c', 'submit.c', 'unrecorded.c', 'users.c', 'wait.c')
