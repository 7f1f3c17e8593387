# Weft as a guest in a process: signals, masks, stacks and drivers.
process_env = test_env + {'WEFT_WORKERS': ''}
process_support = declare_dependency(
  link_with: static_library('process-support', 'places.c', 'threads.c', dependencies: test_support),
  dependencies: test_support)

meddler = shared_module('meddler', 'meddler.c', override_options: 'b_sanitize=none',
  dependencies: [libm, opencl.partial_dependency(compile_args: true, includes: true)])

foreach name : ['signals', 'affinity', 'stacks', 'drivers']
  test('process-' + name,
    executable('process-' + name, name + '.c', dependencies: [process_support, libm, libdl], export_dynamic: true,
      c_args: [api_args, '-DMEDDLER="@0@"'.format(meddler.full_path())]),
    suite: 'process', timeout: 300, depends: meddler, env: process_env)
endforeach
