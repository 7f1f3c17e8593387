# An instrumented build is not for installing.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

help2man = find_program('help2man', required: false)
if not help2man.found() or meson.is_cross_build()
  message('The man pages are left out: they need help2man, and a native build')
  subdir_done()
endif

man_pages = {'weft': [weft_tool]}
foreach name : weft_commands.keys()
  man_pages += {'weft-' + name: [weft_tool, name]}
endforeach
if not is_disabler(weftcc)
  man_pages += {'weftcc': [weftcc]}
endif

foreach name, command : man_pages
  custom_target(name + '.1', output: name + '.1', capture: true,
    command: [find_program('page.sh'), meson.project_version(), get_option('prefix') / manual_folder, command],
    install: true, install_dir: get_option('mandir') / 'man1')
endforeach
