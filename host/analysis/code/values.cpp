#include "analysis/code/values.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

constexpr std::size_t k_max_path_length = 4096;
/// The placeholder for a name that is generated at run time, and therefore does not exist yet.
constexpr std::string_view k_temporary_path_prefix = "/tmp/XXXXXXmkdtemp";

CodeValue make_word_list(std::string_view text) {
    CodeValue list{.items = std::vector<CodeValue>{}};
    for (const std::string_view word : kit::split(text, ' ')) {
        list.items->push_back({.string = std::string(word)});
    }
    return list;
}

CodeValue expand_home_directory(CodeValue path) {
    if (path.string && (*path.string == "~" || path.string->starts_with("~/"))) {
        path.string->replace(0, 1, kit::get_environment_variable("HOME"));
    }
    return path;
}

/// Behaves like Node's `path.join`, which ignores a leading slash in `right`.
CodeValue append_path_value(CodeValue left, const CodeValue& right) {
    const bool is_empty = left.string && left.string->empty();
    return concatenate_values(concatenate_values(std::move(left), {.string = is_empty ? "" : "/"}),
                              right);
}

CodeValue join_path_parts(CodeValue path, std::span<const CodeValue> parts) {
    return std::ranges::fold_left(parts, std::move(path), join_path_values);
}

CodeValue evaluate_library_call(const CodeCall& call) {
    const std::string_view qualified_name = call.qualified_name;
    const std::string_view method = qualified_name.substr(qualified_name.rfind('.') + 1);
    const std::span arguments(call.arguments);
    if (kit::is_one_of(qualified_name, {"os.getcwd", "process.cwd", "pathlib.Path.cwd"}) ||
        (qualified_name == "pathlib.Path" &&
         std::ranges::all_of(arguments, [](const auto& part) { return part.string == ""; }))) {
        return {.string = "."};
    }
    if (kit::is_one_of(qualified_name, {"os.tmpdir", "tempfile.gettempdir"})) {
        return {.string = "/tmp"};
    }
    if (qualified_name.starts_with("tempfile.") || qualified_name.contains("mkdtemp")) {
        return {.prefix = std::string(k_temporary_path_prefix)};
    }
    if (kit::is_one_of(qualified_name, {"os.homedir", "pathlib.Path.home"})) {
        return expand_home_directory({.string = "~"});
    }
    if (call.receiver.string && call.receiver.string->size() < k_max_path_length) {
        if (method == "split" && (arguments.empty() || arguments.front().string == " ")) {
            return make_word_list(*call.receiver.string);
        }
        if (kit::is_one_of(method, {"resolve", "absolute", "joinpath", "expanduser"})) {
            return join_path_parts(expand_home_directory(call.receiver), arguments);
        }
    }
    if (arguments.empty()) {
        return {};
    }
    if (qualified_name == "path.join") {
        return std::ranges::fold_left(arguments.subspan(1), arguments.front(), append_path_value);
    }
    if (kit::is_one_of(qualified_name, {"pathlib.Path", "Path", "os.path.join", "os.path.abspath",
                                        "str", "os.path.realpath", "path.resolve"})) {
        return join_path_parts(arguments.front(), arguments.subspan(1));
    }
    if (qualified_name == "shlex.split") {
        return {.string = arguments.front().string};
    }
    return qualified_name == "os.path.expanduser" ? expand_home_directory(arguments.front())
                                                  : CodeValue{};
}

} // namespace

CodeValue concatenate_values(CodeValue left, const CodeValue& right) {
    if (left.items && right.items) {
        left.items->append_range(*right.items);
        return left;
    }
    if (!left.string || !right.string) {
        std::string prefix =
            left.string ? std::move(*left.string) + right.prefix : std::move(left.prefix);
        const bool has_parent_reference = right.string && right.string->contains("..");
        return {.prefix = has_parent_reference ? "" : std::move(prefix),
                .qualified_name = std::move(left.qualified_name)};
    }
    *left.string += *right.string;
    return left;
}

CodeValue join_path_values(CodeValue left, const CodeValue& right) {
    if (left.string && right.string && right.string->starts_with('/')) {
        return {.string = right.string, .qualified_name = std::move(left.qualified_name)};
    }
    return append_path_value(std::move(left), right);
}

CodeValue make_loop_variable(const CodeValue& items) {
    CodeValue loop_variable{.qualified_name = items.qualified_name};
    if (items.items && std::ranges::all_of(*items.items, [](const CodeValue& item) {
            return item.string.has_value();
        })) {
        loop_variable.possible_values =
            sdk::abi::each(*items.items, [](const auto& item) { return *item.string; });
    }
    return loop_variable;
}

CodeValue evaluate_member(const CodeValue& owner, std::string qualified_name) {
    CodeValue member{.qualified_name = std::move(qualified_name)};
    if (kit::is_one_of(member.qualified_name, {"os.environ.HOME", "process.env.HOME"})) {
        member.string = kit::get_environment_variable("HOME");
    } else if (owner.string && member.qualified_name.ends_with(".parent")) {
        member.string = *owner.string + "/..";
    } else if (member.qualified_name.starts_with("tempfile.")) {
        member.prefix = owner.prefix;
    }
    return member;
}

CodeValue evaluate_call(const CodeCall& call) {
    CodeValue result = evaluate_library_call(call);
    result.qualified_name = call.qualified_name;
    return result;
}

} // namespace gatehouse::analysis
