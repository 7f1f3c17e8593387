machine_names = ['laptop', 'node', 'unequal', 'cluster']
machine_folder = get_option('datadir') / 'weft' / 'machines'
foreach name : machine_names
  configure_file(input: name + '.machine', output: '@PLAINNAME@', copy: true, install_dir: machine_folder)
endforeach
