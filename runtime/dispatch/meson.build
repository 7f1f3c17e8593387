runtime_sources += files('advice.c', 'await.c', 'chain.c', 'engine.c', 'family.c', 'fleet.c', 'frame.c',
  'hasten.c', 'help.c', 'launch.c', 'lend.c', 'offload.c', 'outlook.c', 'progress.c', 'residence.c', 'run.c',
  'standin.c', 'top.c', 'waves.c')
