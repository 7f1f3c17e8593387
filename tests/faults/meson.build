wrapped = [
  'malloc', 'calloc', 'aligned_alloc', 'realloc', 'reallocarray', 'strdup', 'strndup', 'realpath', 'posix_memalign',
  'vasprintf', 'free', 'hwloc_bitmap_alloc', 'hwloc_topology_init', 'hwloc_topology_load',
  'pthread_key_create', 'pthread_setspecific', 'pthread_create', 'pthread_join', 'pthread_detach',
  'open64', 'openat64', 'mkostemp64', 'fopen64', 'open_memstream', 'fdopen', 'read', 'write', 'writev', 'fstat64',
  'ftruncate64', 'fcntl64', 'flock', 'mkdir', 'rename', 'renameat', 'fwrite', 'close', 'fclose',
  'opendir', 'pread64', 'pwrite64', 'fsync',
]
wrap_args = '-Wl,--wrap=' + ',--wrap='.join(wrapped)
sweep = executable('sweep', 'sweep.c', 'inject.c', 'cpu.c', 'devices.c', 'arrays.c',
  c_args: '-DBUMP_PATH="@0@"'.format(meson.current_source_dir() / 'bump.cl'),
  link_args: wrap_args,
  dependencies: weft_internal)

test('faults-shortage',
  executable('shortage', 'shortage.c', 'inject.c', link_args: wrap_args,
    dependencies: [weft_internal, test_support]),
  suite: 'faults', env: test_env, timeout: 120)

# The sweep runs in a folder of its own. With FAULTS_STRIDE=1 each of these tries every operation.
sweep_env = test_env + {'WEFT_CACHE': 'cache', 'WEFT_WORKERS': '2'}
with_devices = two_devices + {'WEFT_DEVICE_MEMORY': '8K'}
recorded = {'WEFT_TRACE': 'trace', 'WEFT_STATS': '1'}
checked = {'WEFT_CHECK': '1', 'WEFT_STALL': '1min'}
# Each is its program, how far apart the operations that CI tries are, and its settings.
sweeps = {
  'one-worker': ['cpu', 1, {'WEFT_WORKERS': '1'}],
  'arrays': ['arrays', 5, {}],
  'graphs': ['graphs', 3, {}],
  'graphs-plans': ['graphs', 1, shuffled + {'WEFT_WORKERS': '1'}],
  'recorded': ['cpu', 3, recorded + {'WEFT_WORKERS': '3'}],
  'checked': ['cpu', 41, checked],
  'devices-checked': ['devices', 307, with_devices + checked],
  'devices-recorded': ['devices', 97, with_devices + recorded + {'WEFT_RESILIENT': '1'}],
}
foreach policy : ['auto', 'ws', 'locality', 'affinity', 'priority', 'versioning']
  sweeps += {
    policy: ['cpu', 5, {'WEFT_SCHED': policy, 'HWLOC_SYNTHETIC': 'pack:2 numa:1 core:1 pu:1'}],
    'devices-' + policy: ['devices', policy == 'auto' ? 41 : 211, with_devices + {'WEFT_SCHED': policy}],
  }
endforeach

first = 0
foreach name, entry : sweeps
  stride = entry[1] * (get_option('b_sanitize') == 'none' ? 1 : 4)
  # Most paths for a failed call are reached by just one fault.
  if get_option('b_coverage') and name in ['arrays', 'recorded', 'devices-auto', 'checked', 'devices-checked']
    stride = {'checked': 3, 'devices-checked': 17}.get(name, 1)
  endif
  test('faults-' + name, sweep, args: [entry[0], stride.to_string(), (first % stride).to_string()], suite: 'faults',
    env: sweep_env + entry[2], depends: shuffler, timeout: 600)
  first += 17
endforeach
