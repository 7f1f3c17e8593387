runtime_sources += files('analysis.c', 'plan.c', 'recording.c', 'repeater.c', 'repetition.c')
