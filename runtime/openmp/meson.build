openmp_sources = files('attendance.c', 'children.c', 'depend.c', 'event.c', 'functions.c', 'icvs.c', 'lending.c',
  'libgomp.c', 'objects.c', 'reductions.c', 'regions.c', 'stack.c', 'target.c', 'task.c', 'taskgroup.c', 'taskloop.c',
  'team.c', 'topology.c', 'tracing.c')
