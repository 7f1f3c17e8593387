runtime_sources = []
foreach folder : ['base', 'shape', 'workers', 'trace', 'graph', 'model', 'memory', 'check', 'dispatch', 'api',
                  'arrays', 'skeletons']
  subdir(folder)
endforeach
