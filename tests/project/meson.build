project_env = test_env + {'SOURCE': meson.project_source_root()}
bash = find_program('bash')

test('headers', bash, args: files('headers.sh'), env: project_env, suite: 'project', timeout: 120)
test('layering', bash, args: [files('layering.sh'), libweft_internal], env: project_env, suite: 'project',
  timeout: 120)
test('symbols', bash, args: [files('symbols.sh'), libweft, mpi.found() ? libweft_mpi : []], env: project_env,
  suite: 'project', timeout: 120)
test('configure', bash, args: files('configure.sh'), env: project_env, suite: 'project', timeout: 120)
test('install', bash, args: files('install.sh'), env: project_env, suite: ['project', 'slow'], timeout: 600,
  priority: 10)

# install.sh builds these itself. The targets tell clang-tidy and editors their flags.
executable('saxpy', 'programs/saxpy.c', dependencies: weft, build_by_default: false)
if have_cpp
  executable('items', 'programs/items.cpp', dependencies: weft, build_by_default: false)
endif
