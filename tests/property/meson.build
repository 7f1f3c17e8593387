property = executable('property',
  'main.c', 'program.c', 'elements.c', 'model.c', 'draw_regions.c', 'draw_tasks.c', 'generate.c', 'tasks.c',
  'run.c',
  c_args: '-DMIX_PATH="@0@"'.format(meson.current_source_dir() / 'mix.h'),
  dependencies: weft)

two_devices = two_pocl_devices + {'WEFT_DEVICES': 'all', 'PROPERTY_DEVICES': '2'}

foreach workers : ['1', '2', '16']
  test('property-workers-' + workers, property, suite: 'property', timeout: 600,
    env: test_env + {'WEFT_WORKERS': workers, 'WEFT_DEVICES': 'none',
      'PROPERTY_PROGRAMS': sanitized ? '20' : '60'})
  test('property-devices-workers-' + workers, property, suite: 'property', timeout: 600,
    env: test_env + two_devices + {'WEFT_WORKERS': workers, 'PROPERTY_PROGRAMS': sanitized ? '8' : '25'})
  # Workers await strands only if each has a core.
  test('property-plans-workers-' + workers, property, suite: 'property', timeout: 600, depends: shuffler,
    env: test_env + shuffled + {'WEFT_WORKERS': workers, 'WEFT_DEVICES': 'none', 'PROPERTY_GRAPHS': '1000',
      'HWLOC_SYNTHETIC': 'pack:1 core:16 pu:1',
      'PROPERTY_SEED': workers + '01', 'PROPERTY_PROGRAMS': sanitized ? '10' : '50', 'PROPERTY_STEPS': '1200'})
endforeach

# Each on programs of its own, under the layer that poses as a GPU. Slow kernels keep many tasks in flight.
brief = {'PROPERTY_PROGRAMS': sanitized ? '6' : '15', 'PROPERTY_STEPS': sanitized ? '300' : '1200'}
tight = {'WEFT_DEVICE_MEMORY': '16K'}
faulty = {'PROPERTY_FAULTS': '1', 'WEFT_SCHED': 'ws'}
# Slow downloads, and a pause before each launch in place, give a write-back the time to come between.
in_place = tight + {'GPU_LAYER_UNIFIED': '1', 'GPU_LAYER_ALIGNMENT': '64', 'GPU_LAYER_WRAP_US': '200',
                    'GPU_LAYER_TRANSFER_US_PER_MIB': '1M', 'PROPERTY_PROGRAMS': sanitized ? '10' : '80'}
posed = {
  'discrete': {'GPU_LAYER_KERNEL_US': '20'},
  'eviction': tight,
  'shared-memory': tight + {'GPU_LAYER_UNIFIED': '1', 'GPU_LAYER_ALIGNMENT': '1', 'GPU_LAYER_KERNEL_US': '20'},
  'blocking': {'WEFT_BLOCKING_KERNELS': '1'},
  'refusals': tight + faulty + {'GPU_LAYER_REFUSE_EVERY': '101'},
  'loss': tight + faulty + {'WEFT_RESILIENT': '1', 'GPU_LAYER_FAIL_EVERY': '307'},
  'in-place': in_place,
  # Threads, scopes, use in place, eviction and the loss of data, together.
  'everything': in_place + {'GPU_LAYER_FAIL_EVERY': '1009', 'PROPERTY_LOSSES': '1'},
}
seed = 1000
foreach name, settings : posed
  test('property-' + name, property, suite: ['property', 'opencl'], timeout: 600, depends: gpu_layer,
    env: test_env + two_devices + gpu_layer_env + brief + settings + {'WEFT_WORKERS': '2', 'GPU_LAYER_CHECK_LEAKS': '1',
      'PROPERTY_SEED': seed.to_string()})
  seed += 1000
endforeach

one_device = test_env + tight + {'WEFT_DEVICES': '0', 'PROPERTY_DEVICES': '1'}
test('property-first-device', property, suite: ['property', 'opencl', 'driver'], timeout: 600,
  env: one_device + brief)
if oclgrind_runs
  test('property-oclgrind', oclgrind_wrapper, args: property, suite: ['property', 'opencl', 'oclgrind'], timeout: 600,
    env: one_device + {'PROPERTY_PROGRAMS': '5', 'PROPERTY_STEPS': '60'})
endif
