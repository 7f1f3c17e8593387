scheduler_sources = files(
  'policies.c', 'affinity.c', 'auto.c', 'locality.c', 'priority.c', 'versioning.c', 'ws.c',
  'inlining.c', 'sharing.c',
  'queues/board.c', 'queues/deque.c', 'queues/forecast.c', 'queues/heap.c', 'queues/planner.c', 'queues/survey.c',
  'queues/tenure.c', 'queues/territory.c',
)
