scheduler_sources = files(
  'policies.c', 'affinity.c', 'auto.c', 'locality.c', 'priority.c', 'versioning.c', 'ws.c',
  'inlining.c', 'repeats.c', 'sharing.c', 'strands.c',
  'queues/critical.c', 'queues/deque.c', 'queues/estimate.c', 'queues/forecast.c', 'queues/heap.c', 'queues/owners.c',
  'queues/partition.c', 'queues/planner.c', 'queues/ready_list.c', 'queues/scenario.c', 'queues/survey.c',
  'queues/waves.c',
)
