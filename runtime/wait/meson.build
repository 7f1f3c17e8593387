runtime_sources += files('await.c', 'help.c', 'marks.c', 'window.c')
