libpng = dependency('libpng', version: '>= 1.6', include_type: 'system', required: get_option('examples'))
if not libpng.found()
  message('The simulations are left out: they need libpng')
  subdir_done()
endif

simulation = declare_dependency(include_directories: '..', dependencies: example,
  link_with: static_library('simulation', 'console.c', 'recorder.c', include_directories: '..',
    dependencies: [example, libpng]))
# The kernels use the vector unit of the machine that builds them. None of these flags allows fast math.
simulation_kernel_flags = ['-fopenmp-simd', '-fno-math-errno', '-fno-trapping-math']
simulation_kernel_flags += cc.get_supported_arguments('-march=native', '-Wno-pass-failed')
