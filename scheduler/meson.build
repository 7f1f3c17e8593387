scheduler_sources = files('policies.c', 'ws.c', 'queues/deque.c', 'queues/heap.c')
