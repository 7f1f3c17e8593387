if get_option('tests').disabled()
  subdir_done()
endif

check = dependency('check', required: get_option('tests'))
if not check.found()
  message('The tests are left out: they need the Check library')
  subdir_done()
endif

subdir('support')
subdir('opencl')
subdir('unit')
subdir('project')
subdir('api')
subdir('property')
subdir('cluster')
subdir('arrays')
subdir('overhead')
subdir('replay')
subdir('trace')
subdir('scheduling')
subdir('weftcc')
