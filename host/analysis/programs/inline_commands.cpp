// Shell commands that inline code starts: `os.system("…")`, `execSync("…")`, awk's `system("…")`.
#include "analysis/code/inline_code.hpp"
#include "analysis/programs/output_inference.hpp"
#include "analysis/programs/program_model.hpp"

namespace gatehouse::analysis {
namespace {

/// Returns false if `code` imports nothing that can start a process, so that it need not be parsed.
bool may_start_process(std::string_view code) {
    return code.contains("system") || code.contains("popen") || code.contains("subprocess") ||
           code.contains("child_process") || code.contains("spawn");
}

/// Returns true if the process that `call` starts writes to the interpreter's standard output.
bool inherits_output(const CodeCall& call) {
    if (const CodeValue* stdio = call.find_keyword_argument("stdio")) {
        return stdio->string == "inherit";
    }
    return kit::is_one_of(call.qualified_name, {"os.system", "subprocess.run", "subprocess.call",
                                                "subprocess.check_call", "subprocess.Popen"}) &&
           call.find_keyword_argument("stdout") == nullptr &&
           call.find_keyword_argument("capture_output") == nullptr;
}

class InlineCommandRunner : public ProgramModel {
public:
    using ProgramModel::ProgramModel;

    void run_one_liner(const CommandCall& call) {
        const std::string code = extract_one_liner_code(call.program, call.get_arguments());
        if (code.empty()) {
            return;
        }
        const Word unknown_marker = m_placeholders->make_placeholder({.source_text = "$REPLY"});
        run_embedded(call, get_current_launch(), [&] {
            for (const std::string& text :
                 infer_system_calls(code, unknown_marker.text, *m_budget)) {
                run_in_shell(call, make_word(text));
            }
        });
    }

    void run_code(const CommandCall& call, CodeLanguage language) {
        for (const Word& code : extract_inline_code((*m_commands)[call.index], language)) {
            if (may_start_process(code.text)) {
                m_budget->consume(4 * code.text.size());
                run_embedded(call, get_current_launch(),
                             [&] { run_calls(call, analyze_code(code.text, language).calls); });
            }
        }
    }

private:
    void run_calls(const CommandCall& call, std::span<const CodeCall> code_calls) {
        for (const CodeCall& code_call : code_calls) {
            if (const CodeValue* target = code_call.find_argument(0);
                target != nullptr &&
                kit::is_one_of(code_call.qualified_name, {"os.chdir", "process.chdir"})) {
                m_state->set_directory(
                    m_shell->resolve_word_path(make_word(target->string.value_or(""))));
            } else if (const auto text = extract_shell_text(code_call)) {
                const ScopedRestore output_guard(m_descriptors->channels[1]);
                if (!inherits_output(code_call)) {
                    m_descriptors->channels[1] = {.kind = sdk::Channel::Kind::capture};
                }
                run_in_shell(call, make_word(*text));
            }
        }
    }
};

} // namespace

void run_inline_commands(shell::Interpreter& interpreter, const CommandCall& call) {
    if (kit::is_one_of(call.program, {"awk", "gawk", "perl", "ruby", "php"})) {
        InlineCommandRunner(interpreter).run_one_liner(call);
    } else if (const auto language = detect_language(call.program)) {
        InlineCommandRunner(interpreter).run_code(call, *language);
    }
}

} // namespace gatehouse::analysis
