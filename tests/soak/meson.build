# A taste of each. `tools/dev soak` runs them at length, with random delays.
test('soak', executable('soak', 'soak.c', dependencies: weft), suite: 'soak', env: test_env, timeout: 300,
  args: get_option('b_sanitize') == 'none' ? '200000' : '30000')

if glib.found()
  test('wakeups', executable('wakeups', 'wakeups.c', dependencies: [weft_replay, test_support]),
    suite: 'soak', env: test_env, timeout: 300)
endif
