test('replay-bound', executable('replay-bound', 'bound.c', dependencies: [area_bound, test_support]),
  suite: 'replay', env: test_env)
