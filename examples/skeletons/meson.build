skeleton_steps = declare_dependency(include_directories: '.', dependencies: example,
  link_with: static_library('skeleton-steps', 'steps.c', dependencies: example))
# The loops use the vector unit of the machine that builds them. None of these flags allows fast math.
skeleton_flags = ['-fopenmp-simd', '-fno-math-errno', '-fno-trapping-math']
skeleton_flags += cc.get_supported_arguments('-march=native', '-Wno-pass-failed')

skeleton_examples = {}
foreach name : ['frobenius', 'cannon', 'nbody', 'fish']
  skeleton_examples += {name: executable(name, annotated_c.process(name + '.c', extra_args: skeleton_flags),
    dependencies: skeleton_steps, link_language: 'c')}
endforeach
# Tells clang-tidy and editors the flags of the files that weftcc builds.
static_library('skeleton-examples-as-plain-c', 'frobenius.c', 'cannon.c', 'nbody.c', 'fish.c', c_args: '-fopenmp-simd',
  dependencies: weft, build_by_default: false)
