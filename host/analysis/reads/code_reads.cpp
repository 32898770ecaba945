#include "analysis/reads/code_reads.hpp"

#include "analysis/code/inline_code.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::analysis {
namespace {

std::string_view get_last_name(std::string_view dotted_name) {
    return dotted_name.substr(dotted_name.rfind('.') + 1);
}

/// Returns the value that names the file that `call` reads, or null.
const CodeValue* find_read_path(const CodeCall& call) {
    const std::string_view name = call.qualified_name;
    const std::string_view method = get_last_name(name);
    if (name.contains("Path.") && kit::is_one_of(method, {"read_text", "read_bytes", "open"})) {
        return &call.receiver;
    }
    if (kit::is_one_of(name, {"open", "io.open", "codecs.open"})) {
        const CodeValue* mode = call.find_argument(1, "mode");
        return mode == nullptr || mode->string.value_or("").starts_with('r')
                   ? call.find_argument(0, "file")
                   : nullptr;
    }
    const bool reads_file =
        kit::is_one_of(method, {"readFileSync", "readFile", "readTextFile", "readTextFileSync",
                                "createReadStream", "dotenv_values"}) ||
        name == "Bun.file";
    return reads_file ? call.find_argument(0) : nullptr;
}

bool is_print_call(const CodeCall& call) {
    return kit::is_one_of(call.qualified_name,
                          {"print", "pprint", "pprint.pprint", "sys.stdout.write", "sys.exit",
                           "sys.stdout.buffer.write", "sys.stderr.write", "console.log",
                           "console.error", "console.info", "console.dir", "process.stdout.write"});
}

/// Returns true if the result of `call` has all the text of its first argument.
bool is_conversion_call(const CodeCall& call) {
    return kit::is_one_of(call.qualified_name,
                          {"json.load", "json.loads", "json.dumps", "yaml.safe_load", "yaml.dump",
                           "str", "repr", "list", "dict", "base64.b64encode", "JSON.parse",
                           "JSON.stringify", "String"});
}

/// Tracks values by the qualified name of the call that produced them.
class CodeReadTracer {
public:
    void record_call(const CodeCall& call) {
        if (const CodeValue* path = find_read_path(call)) {
            const std::size_t first = m_reads.size();
            for (const std::string& text :
                 path->string ? std::vector{*path->string} : path->possible_values) {
                m_reads.push_back({.path = text});
            }
            m_reads_by_producer[call.qualified_name] = {first, m_reads.size()};
        } else if (is_conversion_call(call) && !call.arguments.empty()) {
            m_reads_by_producer[call.qualified_name] =
                find_reads(call.arguments.front().qualified_name);
        } else if (is_print_call(call) && call.find_keyword_argument("file") == nullptr) {
            for (const CodeValue& argument : call.arguments) {
                record_printed_value(argument.qualified_name);
            }
        }
    }

    void record_printed_value(std::string_view qualified_name) {
        const auto [first, last] = find_reads(qualified_name);
        for (std::size_t index = first; index < last; ++index) {
            m_reads[index].is_printed = true;
        }
    }

    std::vector<CodeRead> take_reads() && { return std::move(m_reads); }

private:
    using IndexRange = std::pair<std::size_t, std::size_t>;

    IndexRange find_reads(std::string_view qualified_name) const {
        while (qualified_name.contains('.') &&
               kit::is_one_of(get_last_name(qualified_name),
                              {"read", "readlines", "splitlines", "strip", "rstrip", "decode",
                               "encode", "toString", "trim", "text", "items", "values"})) {
            qualified_name = qualified_name.substr(0, qualified_name.rfind('.'));
        }
        const auto found = m_reads_by_producer.find(qualified_name);
        return found == m_reads_by_producer.end() ? IndexRange() : found->second;
    }

    std::vector<CodeRead> m_reads;
    /// The indices in `m_reads` of the latest call of each name.
    std::map<std::string_view, IndexRange> m_reads_by_producer;
};

} // namespace

std::vector<CodeRead> list_code_reads(const sdk::Command& command) {
    const auto language = detect_language(command.program());
    if (!language || command.function) {
        return {};
    }
    const CodeAnalysis code = analyze_inline_code(command, *language);
    CodeReadTracer tracer;
    for (const CodeCall& call : code.calls) {
        tracer.record_call(call);
    }
    // `node -p` prints the last expression.
    const auto is_print_option = [](const sdk::Word& word) {
        return word.is("-p") || word.is("--print") || word.is("-pe");
    };
    if (language == CodeLanguage::javascript && !code.calls.empty() &&
        std::ranges::any_of(command.arguments(), is_print_option) &&
        std::ranges::any_of(command.arguments(), [](const sdk::Word& word) {
            return word.text.ends_with(')') || word.text.ends_with(");");
        })) {
        tracer.record_printed_value(code.calls.back().qualified_name);
    }
    return std::move(tracer).take_reads();
}

} // namespace gatehouse::analysis
