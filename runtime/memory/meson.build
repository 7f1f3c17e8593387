runtime_sources += files('buffers.c', 'coherence.c', 'directory.c', 'loans.c', 'meter.c', 'mirror.c',
  'placement.c', 'port.c', 'summary.c', 'transfers.c', 'validate.c')
