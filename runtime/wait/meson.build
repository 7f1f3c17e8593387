runtime_sources += files('await.c', 'help.c')
