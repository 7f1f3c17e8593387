# tests/weftcc/ compares these with their sequential builds.
foreach name : ['cholesky', 'heat', 'mergesort', 'nbody']
  executable(name, annotated_c.process(name + '.c'), dependencies: [weft, libm], link_language: 'c')
endforeach
