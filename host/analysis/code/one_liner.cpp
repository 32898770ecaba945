#include "analysis/code/one_liner.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <ranges>

namespace gatehouse::analysis {
namespace {

struct InterpreterGrammar {
    std::string_view program, options;
};

constexpr std::array k_interpreters = std::to_array<InterpreterGrammar>({
    {"perl", "e|E|code= c|n|p|inert I= M? m? i? F? x? C? d? D?"},
    {"ruby", "e|code= c|n|p|inert I= r= C= E= i? F? x? W?"},
    {"php", "r|code= l|inert d= c="},
});

} // namespace

std::optional<InlineProgram> parse_one_liner(std::string_view program,
                                             std::span<const sdk::Word> arguments) {
    const auto* const interpreter =
        std::ranges::find(k_interpreters, program, &InterpreterGrammar::program);
    if (interpreter == k_interpreters.end()) {
        return std::nullopt;
    }
    kit::ParsedArguments parsed_arguments =
        kit::parse_arguments(arguments, {.options = interpreter->options, .stop_at_operand = true});
    if (parsed_arguments.has_option("inert")) {
        return std::nullopt;
    }
    return InlineProgram{.code = kit::join(parsed_arguments.get_values("code") |
                                               std::views::transform(&sdk::Word::text),
                                           "\n"),
                         .operands = std::move(parsed_arguments.operands)};
}

} // namespace gatehouse::analysis
