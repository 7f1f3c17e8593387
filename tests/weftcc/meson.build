if is_disabler(weftcc)
  subdir_done()
endif

sanitized = get_option('b_sanitize') != 'none'
annotated_test_env = test_env + {'SOURCE': meson.project_source_root(), 'WEFTCC_CC': ' '.join(cc.cmd_array()),
  'TEST_FLAGS': sanitized ? '-O1 -g -fsanitize=' + get_option('b_sanitize') : '-O2'}
has_oclgrind = not sanitized and find_program('oclgrind', required: false).found()

# The examples' sizes leave a ragged last block.
annotated_examples = '../../examples/annotated/'
annotated_programs = {
  'functions': {'sources': files('programs/functions.c', 'programs/library.c', 'programs/foreign.c'), 'devices': true},
  'statements': {'sources': files('programs/statements.c')},
  'clauses': {'sources': files('programs/clauses.c'), 'devices': true},
  'sections': {'sources': files('programs/sections.c'), 'devices': true, 'oclgrind': true},
  'subset': {'sources': files('programs/subset.c'), 'devices': true, 'oclgrind': true},
  'meaning': {'sources': files('programs/meaning.c'), 'devices': true, 'oclgrind': true},
  'cholesky': {'sources': files(annotated_examples + 'cholesky.c'), 'devices': true, 'arguments': ['70', '16']},
  'heat': {'sources': files(annotated_examples + 'heat.c'), 'devices': true, 'arguments': ['150', '70', '9']},
  'nbody': {'sources': files(annotated_examples + 'nbody.c'), 'devices': true, 'arguments': ['200', '70', '3']},
  'mergesort': {'sources': files(annotated_examples + 'mergesort.c'), 'arguments': ['10007', '50']},
}
foreach name, about : annotated_programs
  plain = executable('sequential-' + name, about['sources'], c_args: '-Wno-unknown-pragmas',
    include_directories: public_include, dependencies: libm)
  places = 'workers'
  places += about.get('devices', false) and not sanitized ? ' devices' : ''
  places += about.get('oclgrind', false) and has_oclgrind ? ' oclgrind' : ''
  test('annotated-' + name, find_program('agree.sh'),
    args: [weftcc, plain, places, about['sources'], '--', about.get('arguments', [])],
    env: annotated_test_env, suite: 'weftcc', timeout: 180, priority: places == 'workers' ? 0 : 5)
endforeach

test('random-programs', find_program('random.sh'),
  args: [weftcc, executable('random-program', 'random_program.c', dependencies: glib),
         sanitized ? 'workers' : 'workers devices'],
  env: annotated_test_env, suite: 'weftcc', timeout: 300, priority: 5)

foreach place, runs : {'workers': true, 'devices': not sanitized, 'oclgrind': has_oclgrind}
  if runs
    test('same-bits-' + place, find_program('bits.sh'), args: [weftcc, place], env: annotated_test_env,
      suite: place == 'oclgrind' ? ['weftcc', 'oclgrind'] : 'weftcc', timeout: 300, priority: 5)
  endif
endforeach
# Tells clang-tidy and editors the flags of the files that weftcc builds.
static_library('bits-as-plain-c', 'bits/arithmetic.c', 'bits/folds.c', 'bits/loops.c', 'bits/main.c',
  c_args: '-Wno-unknown-pragmas', include_directories: public_include, build_by_default: false)

# The translator has one thread.
if get_option('b_sanitize') == 'thread'
  subdir_done()
endif

foreach name : ['clauses', 'bodies', 'waits', 'devices']
  test('diagnostics-' + name, find_program('diagnostics.sh'), args: [weftcc, files('cases' / name + '.txt')],
    env: annotated_test_env, suite: 'weftcc', timeout: 120)
endforeach
test('diagnostics-openmp', find_program('diagnostics.sh'), args: [weftcc, files('cases/openmp.txt'), '-fopenmp'],
  env: annotated_test_env, suite: 'weftcc', timeout: 120)
test('fuzz-clauses', executable('fuzz-clauses', 'fuzz_clauses.c', dependencies: [test_support, weftcc_parts]),
  env: test_env, suite: 'weftcc', timeout: 120)
if not sanitized
  test('weftcc-driver', find_program('driver.sh'), args: weftcc, env: annotated_test_env, suite: 'weftcc',
    timeout: 300, priority: 6)
endif
