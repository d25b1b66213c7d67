project(
  'xlatool',
  'cpp',
  version: '0.3.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'b_ndebug=true',
    'warning_level=2',
    'b_staticpic=false',
    'unity=on',
    'unity_size=1000',
  ],
)

cpp = meson.get_compiler('cpp')
# GCC 12 reports these from within std::string, std::optional and abseil's InlinedVector.
gcc_false_alarms = ['-Wno-array-bounds', '-Wno-maybe-uninitialized', '-Wno-restrict', '-Wno-stringop-overflow']
# A deprecated call within libstdc++'s std::stable_sort, and `omp simd` loops that stay scalar.
clang_false_alarms = ['-Wno-deprecated-declarations', '-Wno-pass-failed']
add_project_arguments(
  # Fused multiply-adds would make sums depend on the instruction set.
  '-ffp-contract=off',
  # These let loops that are marked `omp simd` use vectors. No value changes.
  '-fopenmp-simd',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-ffunction-sections',
  '-fdata-sections',
  # This keeps the code that runs at start-up together under -O1, as -O2 does by default.
  cpp.get_id() == 'gcc' ? '-freorder-functions' : [],
  '-Wno-missing-field-initializers',
  cpp.get_supported_arguments('-Wno-psabi'),
  # GCC then collects no garbage until it has allocated 768 MiB.
  cpp.get_id() == 'gcc' ? '--param=ggc-min-heapsize=786432' : [],
  cpp.get_id() == 'gcc' ? gcc_false_alarms : clang_false_alarms,
  language: 'cpp',
)

# A static binary can be copied to any machine.
static = get_option('static').enabled()
if get_option('static').auto() and get_option('b_sanitize') == 'none'
  static = cpp.links('int main() {}', args: '-static', name: 'a static program')
  foreach name : ['protobuf', 'absl_base', 'z', 'deflate', 'utf8proc', 'png16', 'archive', 'acl', 'bz2', 'lz4', 'lzma', 'nettle', 'xml2', 'zstd', 'lapacke', 'gfortran']
    static = static and cpp.find_library(name, static: true, required: false).found()
  endforeach
endif

protobuf = dependency('protobuf', static: static, include_type: 'system')
protoc = find_program('protoc')
libraries = [protobuf, dependency('threads')]
foreach name : ['absl_statusor', 'absl_strings', 'absl_str_format', 'absl_flat_hash_map', 'zlib', 'libdeflate', 'libpng', 'libarchive', 'libutf8proc', 'eigen3']
  libraries += dependency(name, static: static, include_type: 'system')
endforeach

# Debian keeps the reference LAPACK and BLAS in folders of their own, beside whichever is the default.
lapack_folder = dependency('lapacke').get_variable(pkgconfig: 'libdir')
foreach name : ['lapacke'] + (static ? ['lapack', 'blas', 'gfortran'] : [])
  libraries += cpp.find_library(name, static: static, dirs: [lapack_folder / name, lapack_folder])
endforeach

# Fortran's library needs this one on x86, and there is none on Arm.
libraries += cpp.find_library('quadmath', static: static, required: false)

# It refers to these only weakly, so a static link would leave them null, and crash in `exit`.
foreach name : static ? ['mutex_init', 'mutex_destroy', 'mutex_trylock', 'cond_init', 'setspecific'] : []
  libraries += declare_dependency(link_args: '-Wl,-u,pthread_' + name)
endforeach

if static
  # libarchive's zip writer refers to all its other writers. The one for xar would bring in libxml2
  # with its network code and ICU, so its name is pointed elsewhere. Nothing calls it.
  add_project_link_arguments('-Wl,--defsym=archive_write_set_format_xar=archive_write_set_format_zip', language: 'cpp')
endif

# These are used as headers alone, so they need no static archives.
foreach name, header : {
  'cxxopts': 'cxxopts.hpp',
  'fast_float': 'fast_float/fast_float.h',
  'fmt': 'fmt/format.h',
  'spdlog': 'spdlog/logger.h',
  'xxhash': 'xxhash.h',
}
  if get_option('wrap_mode') == 'forcefallback' or not cpp.has_header(header)
    libraries += subproject(name).get_variable('headers').as_system()
  endif
endforeach
cpp.has_header('nlohmann/json.hpp', required: true)
cpp.has_header('utf8.h', required: true)
add_project_arguments('-DSPDLOG_FMT_EXTERNAL', '-DFMT_HEADER_ONLY', '-DZLIB_CONST', language: 'cpp')

# These handle each byte, element or instruction of a large input. All others get -O1.
tuned_folders = [
  'src/core',
  'src/io',
  'src/report',
  'src/message',
  'src/shape',
  'src/literal',
  'src/hlo/ir',
  'src/hlo/proto',
  'src/hlo/text',
  'src/hlo/lowering',
  'src/eval/tensor',
  'src/eval/eigen',
  'src/eval/lanes',
  'src/eval/kernels',
  'src/eval/plan',
  'src/eval/trace',
  'src/eval/precision',
  'src/memory',
  'src/diverge',
  'src/profile',
  'plugins/hlo_text',
  'plugins/numpy',
  'plugins/xla_literals',
]
unit_template = files('scripts/unit.cc.in')

subdir('proto')
subdir('src')
subdir('plugins')

# Each folder is compiled as one file, so that its headers are read once. Folders share a target,
# because only then can they share a precompiled header.
fs = import('fs')
units = {'tuned': [], 'plain': [proto_units, generated_plugin_sources]}
foreach folder, sources : folders
  includes = []
  compiled = []
  foreach source : sources
    path = folder / fs.name(source)
    if get_option('unity') == 'off' or path in get_option('separate')
      compiled += source
    else
      # Found through an include path, it would count as a system header and get no warnings.
      includes += '#include "@0@"'.format(meson.project_source_root() / path)
    endif
  endforeach
  if includes.length() > 0
    compiled += configure_file(
      input: unit_template,
      output: folder.underscorify() + '.cc',
      configuration: {'INCLUDES': '\n'.join(includes)},
    )
  endif
  group = folder in tuned_folders ? 'tuned' : 'plain'
  units += {group: [units[group], compiled]}
endforeach
product_libraries = []
foreach group, sources : units
  is_lowered = group == 'plain' and get_option('optimization') == '2'
  product_libraries += static_library(
    group,
    sources,
    version_header,
    cpp_pch: 'scripts/precompiled.h',
    dependencies: [core_headers, plugin_libraries],
    override_options: ['unity=off'] + (is_lowered ? ['optimization=1'] : []),
  )
endforeach
# Eigen cannot choose its instructions at run time, so it is compiled for each set.
instruction_sets = {'Plain': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'Avx2': ['-mavx2', '-mfma'], 'Avx512': ['-mavx512f', '-mavx512dq', '-mfma', '-DXLATOOL_ONLY_PRODUCTS']}
endif
foreach name, flags : instruction_sets
  product_libraries += static_library(
    'vector' + name,
    vector_source,
    # GCC 12 warns of the vectors that its own AVX-512 functions leave undefined.
    cpp_args: flags + ['-Wno-uninitialized', '-DEigen=Eigen' + name, '-DXLATOOL_VECTOR_CODE=k@0@VectorCode'.format(name)],
    dependencies: core_headers,
    override_options: ['unity=off'],
  )
endforeach
# These are linked whole, because commands, formats and message types register themselves.
product = declare_dependency(link_whole: product_libraries, dependencies: [core_headers, plugin_libraries])

# Coverage and the leak checker report from handlers that a quick exit skips.
is_instrumented = get_option('b_coverage') or get_option('b_sanitize') != 'none'
xlatool = executable(
  'xlatool',
  main_source,
  cpp_args: is_instrumented ? [] : '-DXLATOOL_QUICK_EXIT',
  dependencies: product,
  # meson-python takes the binary as it is built, so installing would not strip it.
  link_args: ['-Wl,--gc-sections', static ? '-static' : [], get_option('strip') ? '-s' : []],
  install: true,
)

# In a wheel, meson-python makes the folder for data the top of the environment.
data = get_option('python') ? get_option('datadir') / 'share' : get_option('datadir')
if meson.can_run_host_binaries()
  foreach file : [
    ['xlatool.1', ['help', '--format', 'man'], data / 'man/man1'],
    ['xlatool.bash', ['completions', 'bash'], data / 'bash-completion/completions'],
    ['_xlatool', ['completions', 'zsh'], data / 'zsh/site-functions'],
    ['xlatool.fish', ['completions', 'fish'], data / 'fish/vendor_completions.d'],
  ]
    custom_target(output: file[0], command: [xlatool, file[1]], capture: true, install: true, install_dir: file[2])
  endforeach
endif
install_data('LICENSE', install_dir: data / 'doc/xlatool')

if get_option('python')
  subdir('src/python')
endif
if get_option('fuzzers')
  subdir('tests/fuzz')
endif
if get_option('tests').allowed()
  subdir('tests')
endif
