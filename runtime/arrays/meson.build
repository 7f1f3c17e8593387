runtime_sources += files('array.c', 'checkpoint/restore.c', 'checkpoint/save.c', 'checkpoint/store.c',
  'each.c', 'group.c', 'layout.c', 'spread.c', 'task.c', 'whole.c')
