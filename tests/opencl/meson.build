# Sanitizers must be loaded first, and so must Oclgrind.
oclgrind_runs = find_program('oclgrind', required: false).found() and get_option('b_sanitize') == 'none'
oclgrind_wrapper = find_program('oclgrind.sh')

kernels_flag = '-DKERNELS="@0@"'.format(meson.current_source_dir() / 'kernels')
opencl_rig = static_library('opencl-rig', 'rig.c', 'folder.c', 'programs.c', c_args: kernels_flag,
  dependencies: [test_support, weft_internal])

two_pocl_devices = {'OCL_ICD_VENDORS': 'pocl.icd', 'POCL_DEVICES': 'pthread pthread'}

# Each program, and what it runs on. The suite `driver` needs only one device, of any driver.
opencl_programs = {
  'source': ['plain'],
  'commands': ['plain', 'layer', 'oclgrind'],
  'offsets': ['plain', 'layer', 'oclgrind'],
  'preparing': ['plain', 'layer', 'oclgrind'],
  'cache': ['layer', 'oclgrind'],
  'tasks': ['plain', 'layer', 'oclgrind'],
  'eviction': ['plain', 'layer'],
  'traffic': ['layer'],
  'faults': ['layer'],
  'coherence': ['layer'],
  'discrete': ['layer'],
  'rules': ['layer'],
}

sanitized = get_option('b_sanitize') != 'none'
single_threaded = ['offsets', 'preparing', 'cache', 'discrete', 'rules']

foreach name, places : opencl_programs
  program = executable('opencl-' + name, name + '.c',
    c_args: kernels_flag,
    link_with: [opencl_rig, gpu_layer],
    dependencies: [test_support, name in ['tasks', 'eviction', 'traffic', 'faults', 'coherence'] ? opencl : weft_internal,
                   libm])
  if 'plain' in places and not (sanitized and 'layer' in places)
    # Early, so that the run under the layer finds the kernels in PoCL's cache.
    test('opencl-' + name, program, suite: ['opencl', 'driver'], timeout: 600, env: test_env, priority: 1)
  endif
  if 'layer' in places and not (name in single_threaded and get_option('b_sanitize') == 'thread')
    test('opencl-' + name + '-layer', program, suite: 'opencl', timeout: 600,
      env: test_env + gpu_layer_env + (name in ['rules', 'traffic', 'faults', 'coherence'] ? two_pocl_devices : {}) +
           (name == 'faults' and sanitized ? {'FAULT_STRIDE': '251'} : {}))
  endif
  if 'oclgrind' in places and oclgrind_runs
    test('opencl-' + name + '-oclgrind', oclgrind_wrapper, args: program, suite: ['opencl', 'oclgrind'],
      timeout: 600, env: test_env)
  endif
endforeach
