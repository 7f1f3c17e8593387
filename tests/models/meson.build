if not find_program('spin', required: false).found()
  message('The models are left out: they need Spin')
elif get_option('b_sanitize') == 'none'
  foreach name : ['edge', 'queue', 'sleep', 'candidates', 'guard']
    test('model-' + name, bash, args: files('verify.sh', name + '.pml'), env: project_env, suite: 'models',
      timeout: 120)
  endforeach
endif
