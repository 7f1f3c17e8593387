runtime_sources = []
foreach folder : ['base', 'shape', 'workers', 'trace', 'graph', 'model', 'memory', 'check', 'exec', 'wait',
                  'offload', 'deferred', 'recorded', 'api', 'arrays', 'skeletons']
  subdir(folder)
endforeach
