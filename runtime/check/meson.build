runtime_sources += files('agreement.c', 'census.c', 'checker.c', 'containment.c', 'kept.c', 'omission.c',
  'operand.c', 'ordering.c', 'rehearsal.c', 'sampling.c', 'sandbox.c', 'shadow.c', 'stage.c', 'stall.c',
  'standin.c', 'trial.c', 'watch.c')
