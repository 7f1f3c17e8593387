runtime_sources += files('agreement.c', 'census.c', 'checker.c', 'custody.c', 'kept.c', 'lineage.c',
  'omission.c', 'operand.c', 'ordering.c', 'rehearsal.c', 'sampling.c', 'sandbox.c', 'stage.c', 'stall.c',
  'standin.c', 'trial.c', 'watch.c')
