skeletons_openmp = dependency('openmp', required: false)
bench_has_skeletons = bench_peers and skeletons_openmp.found() and is_variable('skeleton_examples')
bench_config.set10('HAVE_SKELETONS', bench_has_skeletons)
if not bench_has_skeletons
  message('The benchmark leaves out the skeletons: it needs their examples, OpenMP and a build with no sanitizer')
  subdir_done()
endif

skeleton_baseline = declare_dependency(include_directories: '..', dependencies: [skeleton_steps, opencl],
  link_with: static_library('skeleton-baseline', 'opencl/host.c', '../device/opencl.c', '../support.c',
    include_directories: '..', dependencies: opencl, c_args: '-DKERNELS_FOLDER="@0@/opencl"'.format(meson.current_source_dir())))

bench_programs += executable('weft-bench-chain', annotated_c.process('chain.c',
  extra_args: [skeleton_flags, '-I', meson.project_source_root() / 'examples/skeletons']), dependencies: skeleton_steps,
  link_language: 'c')
static_library('chain-as-plain-c', 'chain.c', dependencies: skeleton_steps, build_by_default: false)
foreach name : ['chain'] + skeleton_examples.keys()
  bench_programs += executable('weft-bench-@0@-openmp'.format(name), 'openmp' / name + '.c', c_args: skeleton_flags,
    dependencies: [skeleton_baseline, skeletons_openmp])
endforeach
foreach name, program : skeleton_examples
  bench_programs += [program,
    executable('weft-bench-@0@-opencl'.format(name), 'opencl' / name + '.c', dependencies: skeleton_baseline)]
endforeach
