# Sanitizers must be loaded first, and so must Oclgrind.
oclgrind_runs = find_program('oclgrind', required: false).found() and get_option('b_sanitize') == 'none'
oclgrind_wrapper = find_program('oclgrind.sh')

opencl_rig = static_library('opencl-rig', 'rig.c', 'folder.c', dependencies: [test_support, weft_internal])

# Each program, and what it runs on.
opencl_programs = {
  'source': ['plain'],
  'commands': ['plain', 'layer', 'oclgrind'],
  'offsets': ['plain', 'layer', 'oclgrind'],
  'preparing': ['plain', 'layer', 'oclgrind'],
  'cache': ['layer', 'oclgrind'],
  'tasks': ['plain', 'layer', 'oclgrind'],
  'discrete': ['layer'],
  'rules': ['layer'],
}

foreach name, places : opencl_programs
  program = executable('opencl-' + name, name + '.c',
    c_args: '-DKERNELS="@0@"'.format(meson.current_source_dir() / 'kernels'),
    link_with: [opencl_rig, gpu_layer],
    dependencies: [test_support, name == 'tasks' ? opencl : weft_internal])
  if 'plain' in places
    test('opencl-' + name, program, suite: 'opencl', timeout: 600, env: test_env)
  endif
  if 'layer' in places
    test('opencl-' + name + '-layer', program, suite: 'opencl', timeout: 600,
      env: test_env + gpu_layer_env + (name == 'rules' ? {'POCL_DEVICES': 'pthread pthread'} : {}))
  endif
  if 'oclgrind' in places and oclgrind_runs
    test('opencl-' + name + '-oclgrind', oclgrind_wrapper, args: program, suite: ['opencl', 'oclgrind'],
      timeout: 600, env: test_env)
  endif
endforeach
