// The programs that modify files, and the option grammar of each.
#include "analysis/effects/command_context.hpp"
#include "analysis/effects/triggers.hpp"

#include "analysis/code/inline_code.hpp"
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

template <Kind kind, SymlinkPolicy links>
void record_operand_effects(const CommandContext& context, const kit::ParsedArguments& arguments) {
    context.record_effects(kind, arguments.operands, links, arguments.has_option("recursive"));
}

void record_output_files(const CommandContext& context, const kit::ParsedArguments& arguments) {
    auto files = arguments.get_values("output");
    std::erase_if(files, [](const sdk::Word& file) { return file.is("-"); });
    context.record_effects(Kind::replace, files, SymlinkPolicy::follow);
}

/// rimraf expands globs itself, like a shell with `globstar`.
void record_rimraf(const CommandContext& context, const kit::ParsedArguments& arguments) {
    for (const sdk::Word& word : arguments.operands) {
        if (word.known && word.text.contains('*') && is_plain_glob(word.text)) {
            record_shell_text(context,
                              kit::concat(k_globstar, k_remove_tree_command, " -- ", word.text),
                              context.command->directory);
        } else {
            context.record_effects(Kind::remove, {&word, 1}, SymlinkPolicy::no_follow, true);
        }
    }
}

void record_mkdir(const CommandContext& context, const kit::ParsedArguments& arguments) {
    for (const PathOperand& operand : context.expand_operands(arguments.operands)) {
        FileEffect effect = context.make_effect(Kind::create, operand, SymlinkPolicy::follow);
        for (std::string_view ancestor = effect.path;
             ancestor.size() > 1 && !context.state->is_directory(ancestor);
             ancestor = kit::get_parent_path(ancestor)) {
            context.state->record_directory(std::string(ancestor));
        }
        context.state->record_effect(std::move(effect));
    }
}

void record_truncate(const CommandContext& context, const kit::ParsedArguments& arguments) {
    const std::string_view size = arguments.find_value("size").value_or(sdk::Word{}).text;
    const bool grows = !size.empty() && std::string_view("+>%").contains(size.front());
    context.record_effects(grows ? Kind::append : Kind::truncate, arguments.operands,
                           SymlinkPolicy::follow);
}

void record_tee(const CommandContext& context, const kit::ParsedArguments& arguments) {
    context.record_effects(arguments.has_option("append") ? Kind::append : Kind::replace,
                           arguments.operands, SymlinkPolicy::follow);
}

/// The second operand of uniq is its output file.
void record_uniq(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (arguments.operands.size() == 2 && !arguments.operands.back().is("-")) {
        context.record_effects(Kind::replace, std::span(arguments.operands).last(1),
                               SymlinkPolicy::follow);
    }
}

void record_dd(const CommandContext& context, const kit::ParsedArguments& arguments) {
    const bool appends = std::ranges::any_of(arguments.operands, [](const sdk::Word& word) {
        return word.text.starts_with("oflag=") && word.text.contains("append");
    });
    for (const sdk::Word& word : arguments.operands) {
        if (word.known_prefix().starts_with("of=")) {
            context.record_effects(appends ? Kind::append : Kind::replace,
                                   std::array{kit::drop_word_prefix(word, 3)},
                                   SymlinkPolicy::follow);
        }
    }
}

/// Handles sed and perl, whose first operand is the script unless an option supplies it.
void record_in_place_edit(const CommandContext& context, const kit::ParsedArguments& arguments) {
    const std::size_t skip_count =
        arguments.has_option("expression") || arguments.has_option("file") ? 0 : 1;
    if (arguments.has_option("in-place") && arguments.operands.size() > skip_count) {
        context.record_effects(Kind::edit, std::span(arguments.operands).subspan(skip_count),
                               SymlinkPolicy::follow);
    }
}

/// In BSD's sed the backup suffix is a separate word, `-i ''` or `-i .bak`, which parses as the
/// first operand.
void record_sed(const CommandContext& context, const kit::ParsedArguments& arguments) {
    kit::ParsedArguments adjusted = arguments;
    const auto words = context.command->arguments();
    const auto flag =
        std::ranges::adjacent_find(words, [](const sdk::Word& option, const sdk::Word& next) {
            return option.text.starts_with('-') && !option.text.starts_with("--") &&
                   option.text.find_first_of("iI") == option.text.size() - 1 && next.known &&
                   (next.text.empty() || (next.text.starts_with('.') && !next.text.contains('/')));
        });
    // With GNU's sed, `sed -e SCRIPT -i .env` edits that file.
    const auto is_file = [&](std::string_view name) {
        return !name.empty() && kit::get_link_status(context.resolve_operand(
                                    {std::string(name)}, SymlinkPolicy::no_follow));
    };
    if (flag != words.end() && adjusted.operands.size() > 1 &&
        adjusted.operands.front().is(flag[1].text) && !is_file(flag[1].text)) {
        adjusted.operands.erase(adjusted.operands.begin());
    }
    record_in_place_edit(context, adjusted);
}

void record_perl_or_ruby(const CommandContext& context, const kit::ParsedArguments& arguments) {
    record_in_place_edit(context, arguments);
    record_one_liner(context);
}

void record_awk(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (arguments.find_value("include").value_or(sdk::Word{}).text.starts_with("inplace")) {
        context.record_effects(Kind::edit, arguments.operands, SymlinkPolicy::follow);
    }
}

/// The first operand is a mode or an owner, unless that was parsed as options: `chmod -x file`.
void record_attribute_change(const CommandContext& context, const kit::ParsedArguments& arguments) {
    const std::size_t skip_count =
        arguments.has_option("reference") || !arguments.unrecognised.empty() ? 0 : 1;
    if (arguments.operands.size() > skip_count) {
        context.record_effects(Kind::attributes, std::span(arguments.operands).subspan(skip_count),
                               SymlinkPolicy::follow, arguments.has_option("recursive"));
    }
}

/// An editor is assumed to modify every file operand.
void record_edited_files(const CommandContext& context, const kit::ParsedArguments& arguments) {
    context.record_effects(Kind::edit, arguments.operands, SymlinkPolicy::follow);
}

void record_formatter_edit(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (arguments.has_option("in-place")) {
        record_edited_files(context, arguments);
    }
}

/// `cmake -E` has several aliases of `rm`.
void record_cmake(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (!arguments.has_option("E") || arguments.operands.empty()) {
        return;
    }
    const sdk::Word& subcommand = arguments.operands.front();
    const auto paths = std::span(arguments.operands).subspan(1);
    if (subcommand.is("rm") || subcommand.is("remove") || subcommand.is("remove_directory")) {
        context.record_effects(Kind::remove, paths, SymlinkPolicy::no_follow,
                               subcommand.is("remove_directory") ||
                                   arguments.has_option("recursive"));
    }
}

/// The condition under which a program's command triggers the check.
struct TriggerPattern {
    sdk::EffectScope scope = sdk::EffectScope::destructive;
    /// A regex for the text after the program name and a space.
    std::string_view argument_pattern{};
};

constexpr TriggerPattern k_destructive_trigger{};
constexpr TriggerPattern k_modifying_trigger{sdk::EffectScope::modifying};
constexpr TriggerPattern k_in_place_trigger{sdk::EffectScope::modifying,
                                            R"((?:.* )?-(?:\w*i|-in-?place))"};
constexpr TriggerPattern k_output_trigger{sdk::EffectScope::destructive,
                                          R"((?:.* )?-(?:\w*o|-output))"};
/// For a program that is relevant only to the effects of later commands.
constexpr std::optional<TriggerPattern> k_no_trigger{};

struct ProgramHandler {
    std::string_view names;
    void (*record)(const CommandContext&, const kit::ParsedArguments&);
    std::optional<TriggerPattern> trigger_pattern;
    /// The options that the handler uses, and all options that take a value.
    std::string_view options{};
};

constexpr std::array k_program_handlers = std::to_array<ProgramHandler>({
    {"rm", record_operand_effects<Kind::remove, SymlinkPolicy::no_follow>, k_destructive_trigger,
     "r|R|recursive"},
    {"unlink", record_operand_effects<Kind::remove, SymlinkPolicy::no_follow>,
     k_destructive_trigger},
    {"rimraf del-cli", record_rimraf, k_destructive_trigger},
    {"cmake", record_cmake, TriggerPattern{.argument_pattern = "-E r"}, "E r|R|recursive f"},
    {"trash trash-put", record_operand_effects<Kind::move, SymlinkPolicy::no_follow>,
     k_modifying_trigger},
    {"shred", record_operand_effects<Kind::shred, SymlinkPolicy::follow>, k_destructive_trigger,
     "n|iterations= s|size= random-source="},
    {"truncate", record_truncate, k_destructive_trigger, "s|size= r|reference="},
    {"find gfind", record_find, TriggerPattern{.argument_pattern = ".*-delete"}},
    {"mv", record_move, k_destructive_trigger,
     "t|target-directory= T|no-target-directory n|no-clobber u update? b backup? S|suffix="},
    {"cp", record_copy, k_destructive_trigger,
     "t|target-directory= T|no-target-directory n|no-clobber u update? b backup? S|suffix= "
     "a|archive|r|R|recursive parents remove-destination s|symbolic-link l|link attributes-only"},
    {"install", record_install, k_destructive_trigger,
     "t|target-directory= T|no-target-directory b backup? S|suffix= d|directory D m|mode= "
     "o|owner= g|group="},
    {"ln", record_link, k_destructive_trigger,
     "t|target-directory= T|no-target-directory b backup? S|suffix= f|force s|symbolic "
     "r|relative n|no-dereference"},
    {"rsync", record_rsync, k_destructive_trigger,
     "a|archive|r|recursive d|dirs n|list-only|dry-run u|update b|backup backup-dir= suffix= "
     "del|delete-before|delete-during|delete-delay|delete-after|delete delete-excluded "
     "ignore-existing remove-source-files R|relative exclude= include= f|filter= exclude-from= "
     "include-from= files-from= e|rsh= rsync-path= chmod= chown= bwlimit= timeout= port= "
     "T|temp-dir= link-dest= compare-dest= copy-dest= log-file= max-size= min-size= max-delete= "
     "info= out-format= partial-dir= password-file= B|block-size= M|remote-option="},
    {"tee sponge", record_tee, k_destructive_trigger, "a|append"},
    {"dd", record_dd, TriggerPattern{.argument_pattern = ".*of="}},
    {"sed gsed", record_sed,
     TriggerPattern{sdk::EffectScope::modifying, R"((?:.* )?-(?:\w*[iI]|-in-?place))"},
     "i|I|in-place? e|expression= f|file= l|line-length="},
    {"perl ruby", record_perl_or_ruby, k_in_place_trigger,
     "i|in-place? e|E|expression= M? m? I? F?"},
    {"awk gawk", record_awk, TriggerPattern{sdk::EffectScope::modifying, ".*inplace"},
     "i|include= F= v= f="},
    {"yq tomlq", record_formatter_edit, k_in_place_trigger, "i|inplace|in-place"},
    {"prettier", record_formatter_edit, TriggerPattern{sdk::EffectScope::modifying, ".*-w"},
     "w|write|in-place"},
    {"ed ex vi vim nvim nano sd dos2unix unix2dos", record_edited_files, k_modifying_trigger},
    {"chmod chown chgrp chattr", record_attribute_change, k_modifying_trigger,
     "R|recursive reference= v f c h"},
    {"gzip bzip2 xz", record_compression, k_modifying_trigger,
     "k|keep c|stdout l|list t|test r|recursive S|suffix="},
    {"mkdir", record_mkdir, k_no_trigger, "m|mode="},
    {"touch", record_operand_effects<Kind::create, SymlinkPolicy::follow>, k_no_trigger,
     "d|date= r|reference= t="},
    {"sort", record_output_files, k_output_trigger, "o|output= k|key= t|field-separator= T= S="},
    {"uniq", record_uniq, TriggerPattern{.argument_pattern = R"(.*\S [^-])"},
     "f|skip-fields= s|skip-chars= w|check-chars="},
    {"curl", record_output_files,
     TriggerPattern{.argument_pattern = R"((?:.* )?-(?:\w*o|-output)(?! /dev/null))"},
     "o|output= H|header= X|request= d|data= F|form= u|user= w|write-out="},
    {"wget", record_output_files,
     TriggerPattern{.argument_pattern = R"((?:.* )?-(?:\w*O|-output))"},
     "O|output-document|output="},
    {"patch", record_patch, k_modifying_trigger,
     "d|directory= i|input= p|strip= o|output= r= F= dry-run"},
    {"tar bsdtar gtar", record_tar, k_destructive_trigger},
    {"zip", record_zip, TriggerPattern{.argument_pattern = R"((?:.* )?-(?:\w*m|-move))"},
     "m|move r|recurse-paths x|exclude= b|temp-path= P|password="},
    {"unzip", record_unzip, k_modifying_trigger, "d= l|t|p|c|v|Z|list"},
    {"git", record_git, k_no_trigger},
});

/// Matches `git` and its global options.
constexpr std::string_view k_git_prefix_pattern = R"(^git (?:-[Cc] \S+ |--\S+ )*)";
constexpr std::string_view k_interpreter_pattern =
    R"(^(?:python|pypy|node|bun|deno|tsx|ts-node)[\w.]*)";

const ProgramHandler* find_program_handler(std::string_view program) {
    const auto* const found =
        std::ranges::find_if(k_program_handlers, [&](const ProgramHandler& handler) {
            for (std::string_view names = handler.names; !names.empty();) {
                if (kit::take_field(names, ' ') == program) {
                    return true;
                }
            }
            return false;
        });
    return found == k_program_handlers.end() ? nullptr : found;
}

void record_program(const CommandContext& context, const ProgramHandler& handler) {
    const std::string options = kit::concat(handler.options, " help|version");
    const kit::ParsedArguments arguments = kit::parse_arguments(
        context.command->arguments(), {.options = options, .allows_abbreviations = true});
    if (arguments.has_option("version")) {
        return;
    }
    handler.record(context, arguments);
}

void record_invocation(const CommandContext& context) {
    if (const ProgramHandler* handler = find_program_handler(context.command->program())) {
        record_program(context, *handler);
    } else {
        record_inline_code(context);
    }
}

} // namespace

void record_command(const CommandContext& context) {
    for (const sdk::Redirect& redirect : context.command->redirects) {
        using enum sdk::Redirect::Kind;
        if (redirect.kind != read && redirect.path != "/dev/null") {
            sdk::Word target = redirect.target;
            target.text = redirect.path.empty() ? target.text : redirect.path;
            context.record_effects(redirect.kind == write ? Kind::replace : Kind::append,
                                   std::array{target}, SymlinkPolicy::follow);
        }
    }
    if (!context.command->function) {
        record_invocation(context);
    }
}

std::vector<std::string> list_effect_triggers(sdk::EffectScope scope) {
    std::vector<std::string> patterns;
    const auto add_pattern = [&](const auto&... parts) {
        patterns.push_back(kit::concat(parts...));
    };
    for (const ProgramHandler& handler : k_program_handlers) {
        if (handler.trigger_pattern && handler.trigger_pattern->scope <= scope) {
            add_pattern("^(?:", kit::join(kit::split(handler.names, ' '), "|"), ") ",
                        handler.trigger_pattern->argument_pattern);
        }
    }
    // Code is in an option's value, or on standard input if no script or module is named.
    add_pattern(
        k_interpreter_pattern,
        R"((?: run)?(?: -[WXrC] \S+| --[a-z-]+ \S+| -\S+)*(?: -[a-zA-Z]*[cep]| --eval| --print| eval | - | -$|$))");
    add_pattern(
        R"(^(?:perl|ruby)(?:(?: -\S*)*$| - | .*(?:rmtree|rm_[rf]|remove_|unlink|File\w*\.(?:rm|remove|delete|write))))");
    if (scope == sdk::EffectScope::modifying) {
        add_pattern(k_git_prefix_pattern, R"((?:mv|rm|apply|restore|checkout .*[./]))");
        add_pattern("^patch$");
    }
    return patterns;
}

} // namespace gatehouse::analysis
