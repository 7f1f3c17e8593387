annotated_sources = files('kernels.c', 'loops.c', 'tasks.c')
bench_annotated = executable('weft-bench-annotated', 'main.c', '../support.c', annotated_c.process(annotated_sources),
  dependencies: [weft, libm])
bench_programs += executable('weft-bench-annotated-jobs', '../adapters/weft.c',
  annotated_c.process('features.c', extra_args: '-I' + meson.current_source_dir() / '..'),
  include_directories: '..', dependencies: [bench_runner, weft])

# Tells clang-tidy and editors the flags of the files that weftcc builds.
static_library('annotated-as-plain-c', annotated_sources, 'features.c', include_directories: '..',
  c_args: '-Wno-unknown-pragmas', dependencies: weft,
  build_by_default: false)

foreach part : ['tasks', 'loops']
  test('annotated ' + part, bench_annotated, args: [part, '--quick'], suite: 'bench', timeout: 120)
endforeach
