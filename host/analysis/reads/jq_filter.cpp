// Approximates jq and yq: paths, commas, pipes, constructors and `del`. Any other expression is
// taken to print all of its input.
#include "analysis/reads/text_filters.hpp"

#include "analysis/programs/yaml_loader.hpp"
#include "support/json/reader.hpp"

#include <gatehouse/kit/text.hpp>

#include <set>

namespace gatehouse::analysis {
namespace {

using JqValues = std::vector<sdk::Value>;

/// Splits `code` at each `separator` that is outside brackets and strings.
std::vector<std::string_view> split_jq_code(std::string_view code, char separator) {
    std::vector<std::string_view> parts;
    int depth = 0;
    for (std::string_view rest = code; !rest.empty();) {
        const char character = rest.front();
        rest.remove_prefix(1);
        if (character == '"') {
            take_delimited_text(rest, '"');
        } else if (character == separator && depth == 0) {
            parts.push_back(kit::trim(code.substr(0, code.size() - rest.size() - 1)));
            code = rest;
        }
        depth += std::string_view("([{").contains(character) ? 1 : 0;
        depth -= std::string_view(")]}").contains(character) ? 1 : 0;
    }
    parts.push_back(kit::trim(code));
    return parts;
}

/// Returns the members of `values` with `key`, or without a `key` all members and items.
JqValues select_children(const JqValues& values, std::optional<std::string_view> key) {
    JqValues children;
    for (const sdk::Value value : values) {
        if (key) {
            children.push_back(value[*key]);
        } else {
            children.append_range(value.is_list() ? value.items() : value.members());
        }
    }
    return children;
}

/// Follows the path at the start of `code`. An index selects every item.
JqValues follow_jq_path(std::string_view& code, JqValues values) {
    const auto is_key_character = [](char character) {
        return kit::is_word_character(character) || character == '-';
    };
    while (!code.empty() && std::string_view(".[?").contains(code.front())) {
        const bool is_subscript = code.front() == '[';
        code.remove_prefix(1);
        std::optional<std::string> key;
        if (code.starts_with('"')) {
            code.remove_prefix(1);
            key = take_delimited_text(code, '"');
        } else if (!is_subscript) {
            key.emplace(code.begin(), std::ranges::find_if_not(code, is_key_character));
            code.remove_prefix(key->size());
        }
        if (is_subscript) {
            kit::take_field(code, ']');
        }
        if (key != "") {
            values = select_children(values, key);
        }
    }
    return values;
}

class JqSimulation {
public:
    std::string filter_document(std::string_view program, sdk::Value document) && {
        for (const sdk::Value value : evaluate_pipeline(program, {document})) {
            print_value(value);
        }
        return std::move(m_output);
    }

private:
    JqValues evaluate_pipeline(std::string_view code, JqValues values) {
        for (const std::string_view stage : split_jq_code(code, '|')) {
            JqValues results;
            for (const std::string_view term : split_jq_code(stage, ',')) {
                results.append_range(evaluate_term(term, values));
            }
            const auto get_address = [](sdk::Value value) { return &value.raw(); };
            std::ranges::sort(results, {}, get_address);
            results.erase(std::ranges::unique(results, {}, get_address).begin(), results.end());
            values = std::move(results);
        }
        return values;
    }

    JqValues evaluate_object(std::string_view members, const JqValues& values) {
        JqValues results;
        for (const std::string_view member : split_jq_code(members, ',')) {
            const auto parts = split_jq_code(member, ':');
            results.append_range(parts.size() == 1 ? evaluate_term(kit::concat('.', member), values)
                                                   : evaluate_pipeline(parts.back(), values));
        }
        return results;
    }

    JqValues evaluate_term(std::string_view code, const JqValues& values) {
        if (is_jq_summary(code)) {
            return {};
        }
        if (code.starts_with('{') && code.ends_with('}')) {
            return evaluate_object(code.substr(1, code.size() - 2), values);
        }
        if ((code.starts_with('[') && code.ends_with(']')) ||
            (code.starts_with('(') && code.ends_with(')'))) {
            return evaluate_pipeline(code.substr(1, code.size() - 2), values);
        }
        if (code.starts_with("map(") && code.ends_with(')')) {
            return evaluate_pipeline(code.substr(4, code.size() - 5), select_children(values, {}));
        }
        if (code.starts_with("del(") && code.ends_with(')')) {
            for (const sdk::Value value :
                 evaluate_pipeline(code.substr(4, code.size() - 5), values)) {
                m_deleted.insert(&value.raw());
            }
            return values;
        }
        if (!code.starts_with('.') || code.starts_with("..")) {
            // Later paths would not apply to the result of a function that reshapes its input.
            if (!code.starts_with("select(")) {
                std::ranges::for_each(values, [this](sdk::Value value) { print_value(value); });
            }
            return values;
        }
        const JqValues selected = follow_jq_path(code, values);
        code = kit::trim(code);
        if (code.starts_with("==") || code.starts_with("!=")) {
            return {};
        }
        return code.empty() || (code.starts_with("//") && !code.contains('.')) ? selected : values;
    }

    void print_value(sdk::Value value) {
        if (m_deleted.contains(&value.raw()) || !m_printed.insert(&value.raw()).second) {
            return;
        }
        if (value.is_scalar()) {
            m_output += kit::concat('"', value.key(), "\": \"", value.text(), "\"\n");
        }
        for (const sdk::Value child : select_children({value}, {})) {
            print_value(child);
        }
    }

    std::set<const gh_value*> m_deleted;
    std::set<const gh_value*> m_printed;
    std::string m_output;
};

std::optional<sdk::Value> parse_jq_input(const ReaderCall& call, std::string_view text,
                                         kit::Arena& arena) {
    if (const auto document = json::parse_jsonc(text, arena)) {
        return *document;
    }
    const auto parse_yaml = call.action == "yq" ? load_yaml_parser().value_or(nullptr) : nullptr;
    gh_parse_error error{};
    const gh_value* document =
        parse_yaml == nullptr ? nullptr : parse_yaml(sdk::abi::str(text), &arena, &error);
    return document == nullptr ? std::nullopt : std::optional(sdk::Value(document));
}

} // namespace

bool is_jq_summary(std::string_view program) {
    const auto stages = split_jq_code(program, '|');
    if (stages.back().starts_with("map_values(") && stages.back().ends_with(')')) {
        return is_jq_summary(stages.back().substr(11, stages.back().size() - 12));
    }
    // What follows a summary has only that as its input.
    return !program.contains(" as ") && std::ranges::any_of(stages, [](std::string_view stage) {
        return !stage.contains(',') && (kit::is_one_of(stage.substr(0, stage.find_first_of("[(")),
                                                       {"keys", "keys_unsorted", "length", "type",
                                                        "has", "paths", "empty"}) ||
                                        stage.ends_with(".name") || stage.ends_with(".Name"));
    });
}

FilterResult simulate_jq(const ReaderCall& call, std::string_view text) {
    constexpr std::size_t k_max_program_length = 512;
    if (call.scripts.empty() || call.scripts.front().text.size() > k_max_program_length ||
        call.has_option("raw-input") || call.has_option("slurp")) {
        return std::nullopt;
    }
    const std::string_view program = call.scripts.front().text;
    if (is_jq_summary(program)) {
        return "";
    }
    kit::Arena arena;
    return parse_jq_input(call, text, arena).transform([&](sdk::Value document) {
        return JqSimulation().filter_document(program, document);
    });
}

} // namespace gatehouse::analysis
