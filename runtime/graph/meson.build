runtime_sources += files('context.c', 'failure.c', 'footprint.c', 'history.c', 'insert.c', 'reducers.c', 'reduction.c',
  'regions.c', 'request.c', 'tokens.c', 'validate.c')
