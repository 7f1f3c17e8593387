test('scheduling-costs', executable('scheduling-costs', 'costs.c', dependencies: [weft_internal, test_support]),
  suite: 'scheduling', env: test_env, timeout: 120)

test('scheduling-plans', executable('scheduling-plans', 'plans.c', dependencies: [weft_internal, test_support]),
  suite: 'scheduling', env: test_env)

fifo_policy = shared_module('fifo', '../../examples/fifo.c', name_prefix: '', include_directories: public_include,
  dependencies: threads)

if glib.found()
  # TSan is slow, and one case of the sweeps shows it all their sharing.
  foreach name, cases : {'policies': {}, 'sweeps': get_option('b_sanitize') == 'thread' ? {'CK_RUN_CASE': 'steady'} : {}}
    test('scheduling-' + name,
      executable('scheduling-' + name, name + '.c', dependencies: [weft_replay, test_support]),
      suite: 'scheduling', env: test_env + cases, timeout: 300)
  endforeach
  test('scheduling-irregular',
    executable('scheduling-irregular', 'irregular.c', dependencies: [weft_replay, test_support]),
    suite: 'scheduling', env: test_env, timeout: 300)
  # In virtual time its threads take turns, which ThreadSanitizer makes very slow and finds no race in.
  if get_option('b_sanitize') != 'thread'
    test('scheduling-devices',
      executable('scheduling-devices', 'devices.c', link_args: '-Wl,--wrap=pthread_mutex_lock',
        dependencies: [weft_replay, test_support]),
      suite: 'scheduling', depends: fifo_policy, env: test_env + {'FIFO_POLICY': fifo_policy.full_path()}, timeout: 300)
  endif
  if is_variable('saxpy_example')
    test('scheduling-commands', bash, args: [files('commands.sh'), weft_tool, saxpy_example], env: project_env,
      suite: 'scheduling', timeout: 120)
  endif
endif

# The default policy has the property suite's own runs. Each of the others gets programs of its own.
seed = 100000
foreach policy : ['ws', 'locality', 'affinity', 'priority', 'versioning', 'fifo']
  chosen = {'WEFT_SCHED': policy == 'fifo' ? fifo_policy.full_path() : policy, 'PROPERTY_SEED': seed.to_string()}
  test('property-' + policy, property, suite: ['scheduling', 'property'], timeout: 600, depends: fifo_policy,
    env: test_env + chosen + {'WEFT_WORKERS': '8', 'WEFT_DEVICES': 'none', 'PROPERTY_PROGRAMS': sanitized ? '6' : '20',
      'HWLOC_SYNTHETIC': 'pack:2 numa:2 core:2 pu:1'})
  test('property-devices-' + policy, property, suite: ['scheduling', 'property'], timeout: 600, depends: fifo_policy,
    env: test_env + two_devices + chosen + {'WEFT_WORKERS': '2'} + brief)
  seed += 1000
endforeach
