property = executable('property',
  'main.c', 'program.c', 'elements.c', 'model.c', 'draw_regions.c', 'draw_tasks.c', 'generate.c', 'tasks.c',
  'run.c',
  c_args: '-DMIX_PATH="@0@"'.format(meson.current_source_dir() / 'mix.h'),
  dependencies: weft)

two_devices = {'POCL_DEVICES': 'pthread pthread', 'WEFT_DEVICES': 'all', 'PROPERTY_DEVICES': '2'}

foreach workers : ['1', '2', '16']
  test('property-workers-' + workers, property, suite: 'property', timeout: 600,
    env: test_env + {'WEFT_WORKERS': workers, 'WEFT_DEVICES': 'none'})
  test('property-devices-workers-' + workers, property, suite: 'property', timeout: 600,
    env: test_env + two_devices + {'WEFT_WORKERS': workers})
endforeach

test('property-eviction', property, suite: 'property', timeout: 600,
  env: test_env + two_devices + {'WEFT_WORKERS': '2', 'WEFT_DEVICE_MEMORY': '16K'})
