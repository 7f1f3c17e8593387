runtime_sources = []
foreach folder : ['base', 'shape', 'workers', 'trace', 'graph', 'model', 'memory', 'check', 'exec', 'wait',
                  'offload', 'deferred', 'api', 'arrays', 'skeletons']
  subdir(folder)
endforeach
