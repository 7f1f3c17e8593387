annotated_sources = files('kernels.c', 'loops.c', 'tasks.c')
bench_annotated = executable('weft-bench-annotated', 'main.c', '../support.c', annotated_c.process(annotated_sources),
  dependencies: [weft, libm])

# Tells clang-tidy and editors the flags of the files that weftcc builds.
static_library('annotated-as-plain-c', annotated_sources, c_args: '-Wno-unknown-pragmas', dependencies: weft,
  build_by_default: false)

foreach part : ['tasks', 'loops']
  test('annotated ' + part, bench_annotated, args: [part, '--quick'], suite: 'bench')
endforeach
