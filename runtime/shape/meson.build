runtime_sources += files('index.c', 'map.c', 'shape.c')
