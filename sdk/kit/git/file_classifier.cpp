// The names and marker files by which directories and files are classified.
#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::kit {
namespace {

using Entries = std::span<const DirectoryEntry>;

/// Whether `name` matches one of the space-separated `patterns`, each of which may start or end
/// with a `*`.
bool matches_any_pattern(std::string_view name, std::string_view patterns) {
    while (!patterns.empty()) {
        std::string_view pattern = take_field(patterns, ' ');
        const bool any_prefix = pattern.starts_with('*');
        const bool any_suffix = pattern.ends_with('*');
        pattern.remove_prefix(any_prefix ? 1 : 0);
        pattern.remove_suffix(any_suffix ? 1 : 0);
        if (any_prefix ? name.ends_with(pattern) || (any_suffix && name.contains(pattern))
                       : name == pattern || (any_suffix && name.starts_with(pattern))) {
            return true;
        }
    }
    return false;
}

bool has_entry(Entries entries, std::string_view patterns) {
    return std::ranges::any_of(entries, [&](const DirectoryEntry& entry) {
        return matches_any_pattern(entry.name, patterns);
    });
}

// ---- Directories ----

/// Only tools use these names, so it does not matter whether git ignores them.
constexpr std::string_view k_tool_directories =
    "node_modules bower_components jspm_packages .pnpm-store .next .turbo .parcel-cache "
    "__pycache__ __pypackages__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .venv venv "
    "site-packages .eggs *.egg-info _deps CMakeFiles .dart_tool .zig-cache .stack-work elm-stuff";

constexpr std::string_view k_cache_directories =
    "*cache *Cache caches Caches .cache* cache-* Pods Carthage DerivedData .build .swiftpm .gradle "
    ".kotlin .cxx .externalNativeBuild .m2 .bloop .metals .bsp .cpcache .shadow-cljs .vs .clangd "
    ".deps .libs vcpkg_installed .conan .conan2 .xmake .pio .yarn .npm .nx .angular .vite .swc "
    ".nuxt .svelte-kit .astro .docusaurus .expo .nitro .vinxi .webpack .wireit .nyc_output "
    ".hypothesis .pytype .pyre .pixi .pdm-build .ipynb_checkpoints .direnv .devenv .terraform "
    ".serverless .aws-sam cdk.out .elixir_ls _opam .lake .Rproj.user .godot .import .quarto "
    ".symlinks .yardoc dbt_packages";

constexpr std::string_view k_output_directories =
    "build Build build-* build_* *-build _build builddir cmake-build-* bazel-* buck-out dist "
    "dist-* .output .open-next out-tsc zig-out coverage htmlcov _site storybook-static "
    "playwright-report blob-report test-results TestResults allure-results allure-report "
    "BenchmarkDotNet.Artifacts __generated__ *.dSYM *.xcresult *.xcframework logs log";

/// These two lists apply only where `DirectoryContext::may_have_output`.
constexpr std::string_view k_ambiguous_output_directories =
    "out target bin obj Debug Release RelWithDebInfo x64 x86 generated gen ebin cover Binaries "
    "Intermediate";
constexpr std::string_view k_ambiguous_cache_directories = "vendor deps";

/// In build output, these contain copies of the sources' and the dependencies' keys and databases.
constexpr std::string_view k_copied_directories =
    "classes test-classes resources intermediates incremental .fingerprint deps vendor _internal "
    "testdata fixtures test tests";

constexpr std::string_view k_build_manifests =
    "CMakeLists.txt meson.build configure.ac package.json pyproject.toml setup.py Cargo.toml "
    "go.mod pom.xml build.gradle* build.sbt Gemfile composer.json mix.exs Package.swift *.csproj "
    "*.fsproj *.vcxproj *.sln";

/// Headers are not among these, since configuring a build generates them.
constexpr std::string_view k_source_files =
    "*.c *.cc *.cpp *.cxx *.py *.ipynb *.rs *.go *.java *.kt *.cs *.swift *.rb *.php *.ts *.tsx "
    "*.jsx *.md *.rst *.tex *.docx *.xlsx *.csv";

constexpr std::string_view k_output_markers =
    "CMakeCache.txt meson-private .ninja_log .rustc_info.json maven-status project.assets.json "
    ".buildinfo doxygen.css";

/// All that `venv`, `virtualenv`, `uv` and `conda` create at the top of an environment.
constexpr std::string_view k_environment_entries =
    "pyvenv.cfg conda-meta bin sbin lib lib64 libexec include share etc man ssl var Scripts Lib "
    "Include compiler_compat *-conda* .gitignore .lock CACHEDIR.TAG .DS_Store";

bool is_python_environment(Entries entries) {
    return has_entry(entries, "pyvenv.cfg conda-meta") &&
           std::ranges::all_of(entries, [](const DirectoryEntry& entry) {
               return matches_any_pattern(entry.name, k_environment_entries);
           });
}

/// A marker file beside sources, as after `cmake .`, does not make them regenerable.
std::optional<DirectoryClass> classify_by_marker(Entries entries) {
    const bool is_output = has_entry(entries, k_output_markers);
    if ((!is_output && !has_entry(entries, "CACHEDIR.TAG")) || has_entry(entries, "pyvenv.cfg") ||
        has_entry(entries, k_build_manifests) || has_entry(entries, k_source_files)) {
        return std::nullopt;
    }
    return is_output ? DirectoryClass::output : DirectoryClass::cache;
}

/// Compiled JavaScript and generated sites have names that sources have too.
bool is_generated_web_directory(std::string_view name, Entries entries) {
    return (matches_any_pattern(name, "lib es esm cjs umd types") &&
            has_entry(entries, "*.d.ts *.js.map index.js")) ||
           (matches_any_pattern(name, "public site book") && has_entry(entries, "index.html") &&
            has_entry(entries, "sitemap.xml page-data searchindex.js"));
}

std::optional<DirectoryClass> classify_ignored_directory(std::string_view name, Entries entries,
                                                         bool may_be_output) {
    if (matches_any_pattern(name, k_cache_directories) ||
        (may_be_output && matches_any_pattern(name, k_ambiguous_cache_directories))) {
        return DirectoryClass::cache;
    }
    if (matches_any_pattern(name, k_output_directories) ||
        (may_be_output && (matches_any_pattern(name, k_ambiguous_output_directories) ||
                           is_generated_web_directory(name, entries)))) {
        return DirectoryClass::output;
    }
    return classify_by_marker(entries);
}

/// Returns the class that begins at the subdirectory `name` of `parent`, if any does.
std::optional<DirectoryClass> find_new_class(DirectoryContext parent, std::string_view name,
                                             Entries entries) {
    using enum DirectoryClass;
    if (matches_any_pattern(name, k_tool_directories) || is_python_environment(entries)) {
        return regenerable;
    }
    switch (parent.directory_class) {
    case unversioned: return classify_by_marker(entries);
    case ignored: return classify_ignored_directory(name, entries, parent.may_have_output);
    default: return std::nullopt;
    }
}

// ---- Files ----

constexpr std::string_view k_tool_files = "*.pyc .DS_Store";

constexpr std::string_view k_regenerable_files =
    // Compilers and packagers.
    "*.o *.a *.so *.so.* *.lo *.la *.ko *.d *.gch *.pch *.pcm *.dylib *.dll *.exe *.lib *.ilk "
    "*.elf *.wasm *.node *.rlib *.rmeta *.class *.jar *.war *.aar *.apk *.pyo *.pyd *.whl *.egg "
    "*.gem *.nupkg *.vsix *.beam *.hi *.elc *.cmi *.cmo *.cmx *.mo a.out *.tsbuildinfo *.js.map "
    "*.mjs.map *.css.map *.d.ts.map *.min.js *.min.css *.bundle.js "
    // Code generators and build systems.
    "*.pb.go *.pb.cc *.pb.h *_pb2.py *_pb2_grpc.py *.g.dart *.freezed.dart *.generated.* *.gen.* "
    "next-env.d.ts CMakeCache.txt cmake_install.cmake CTestTestfile.cmake install_manifest.txt "
    "compile_commands.json build.ninja .ninja_* config.status Makefile.in aclocal.m4 stamp-h1 "
    ".dirstamp pyvenv.cfg CACHEDIR.TAG tags TAGS cscope.out .flutter-plugins* .pnp.* "
    // Lock files, which are resolved again where a project ignores them.
    "package-lock.json pnpm-lock.yaml *.lock "
    // Test reports.
    "*.gcda *.gcno *.gcov *.profraw *.profdata *.lcov lcov.info .coverage .coverage.* coverage.* "
    "cover.out junit.xml nosetests.xml "
    // TeX.
    "*.aux *.toc *.lof *.lot *.fls *.bbl *.blg *.bcf *.nav *.snm *.fdb_latexmk *.synctex.gz "
    // Logs and caches.
    "*.log *.log.* nohup.out *.pid *cache Thumbs.db desktop.ini";

constexpr std::string_view k_keys_and_settings =
    ".env.* *.env .envrc .dev.vars* .npmrc .netrc .pypirc id_rsa* id_ed25519* id_ecdsa* *.pem "
    "*.key *.p12 *.p8 *.pfx *.jks *.keystore *.kdbx *.gpg credentials credentials.* secrets.* "
    ".secrets *.secret service-account* *.tfstate *.tfstate.backup *.tfvars *.local *.local.*";

constexpr std::string_view k_templates = "*.example *.sample *.template";

constexpr std::string_view k_databases =
    "*.db *.db3 *.sqlite *.sqlite3 *.duckdb *.rdb *.db-wal *.sqlite-wal *.sqlite3-wal";

/// Files in build output that match the key, settings or database patterns but are regenerable.
constexpr std::string_view k_output_false_positives =
    "*cache* *Cache* build.db *.VC.db cacert.pem ca-*.pem roots.pem *.js *.mjs *.cjs *.ts *.html "
    "*.css *.map";

bool is_key_or_settings(std::string_view name) {
    return matches_any_pattern(name, k_keys_and_settings) &&
           !matches_any_pattern(name, k_templates) && !name.ends_with(".log");
}

bool is_database(std::string_view name) {
    return matches_any_pattern(name, k_databases) && name != "Thumbs.db";
}

FileClass classify_ignored_file(std::string_view name) {
    if (is_key_or_settings(name) || is_database(name)) {
        return FileClass::irreplaceable;
    }
    return matches_any_pattern(name, k_regenerable_files) ? FileClass::regenerable
                                                          : FileClass::unclassified;
}

bool is_irreplaceable_in_output(std::string_view name, DirectoryContext context) {
    const bool is_output = context.directory_class == DirectoryClass::output;
    if (!is_output && context.depth > 0) {
        return false;
    }
    return (is_key_or_settings(name) || (is_output && is_database(name))) &&
           !matches_any_pattern(name, k_output_false_positives) &&
           !matches_any_pattern(name, k_regenerable_files);
}

} // namespace

DirectoryContext DirectoryContext::enter_subdirectory(std::string_view name,
                                                      Entries entries) const {
    using enum DirectoryClass;
    if (const auto new_class = find_new_class(*this, name, entries)) {
        return {.directory_class = *new_class};
    }
    const bool has_copies =
        directory_class == output && (matches_any_pattern(name, k_copied_directories) ||
                                      matches_any_pattern(name, k_cache_directories));
    return {.directory_class = has_copies ? cache : directory_class,
            .depth = depth + 1,
            .may_have_output = directory_class != ignored || has_entry(entries, k_build_manifests)};
}

FileClass DirectoryContext::classify_file(std::string_view name) const {
    using enum DirectoryClass;
    bool is_irreplaceable = false;
    switch (directory_class) {
    case versioned:
    case unversioned: is_irreplaceable = !matches_any_pattern(name, k_tool_files); break;
    case ignored:
        return matches_any_pattern(name, k_tool_files) ? FileClass::regenerable
                                                       : classify_ignored_file(name);
    case output:
    case cache: is_irreplaceable = is_irreplaceable_in_output(name, *this); break;
    case temporary:
    case regenerable: break;
    }
    return is_irreplaceable ? FileClass::irreplaceable : FileClass::regenerable;
}

} // namespace gatehouse::kit
