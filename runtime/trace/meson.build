runtime_sources += files('file.c', 'record.c', 'stream.c')
