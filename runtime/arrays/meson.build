runtime_sources += files('array.c', 'checkpoint/claim.c', 'checkpoint/pending.c', 'checkpoint/restore.c',
  'checkpoint/save.c', 'checkpoint/store.c', 'each.c', 'group.c', 'layout.c', 'recorded.c', 'spread.c',
  'task.c', 'whole.c')
