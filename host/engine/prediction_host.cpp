#include "engine/prediction_host.hpp"

#include "analysis/code/inline_code.hpp"
#include "analysis/effects/script_simulator.hpp"
#include "analysis/reads/read_predictor.hpp"
#include "engine/abi.hpp"

namespace gatehouse::engine {
namespace {

using sdk::abi::flag;

/// Copies the results of the analysis into an arena, as ABI structs.
class PredictionMarshaller {
public:
    explicit PredictionMarshaller(kit::Arena& arena) : m_arena(&arena) {}

    gh_str marshal_text(std::string_view text) const {
        return sdk::abi::str(m_arena->copy_string(text));
    }

    gh_strs marshal_texts(std::span<const std::string> texts) const {
        const auto items = m_arena->copy_range(
            sdk::abi::each(texts, [this](const std::string& text) { return marshal_text(text); }));
        return {.items = items.data(), .count = items.size()};
    }

    /// Returns an array of pointers to the ABI form of each of `items`.
    template <class Items> auto marshal_items(const Items& items) const {
        return m_arena
            ->copy_range(
                sdk::abi::each(items, [this](auto& item) { return this->marshal_item(item); }))
            .data();
    }

    const gh_effect* marshal_item(const sdk::FileEffect& effect) const {
        return m_arena->make_object(
            gh_effect{.size = sizeof(gh_effect),
                      .kind = std::to_underlying(effect.kind),
                      .certainty = std::to_underlying(effect.certainty),
                      .flags = flag(effect.recursive, GH_EFFECT_RECURSIVE) |
                               flag(effect.is_explicit, GH_EFFECT_EXPLICIT) |
                               flag(effect.is_link, GH_EFFECT_LINK) |
                               flag(effect.in_place, GH_EFFECT_IN_PLACE),
                      .command = effect.command_index,
                      .path = marshal_text(effect.path),
                      .source_text = marshal_text(effect.source_text),
                      .source = marshal_text(effect.source),
                      .destination = marshal_text(effect.destination),
                      .moved_in_paths = marshal_texts(effect.moved_in_paths)});
    }

    const gh_read* marshal_item(const sdk::FileRead& read) const {
        return m_arena->make_object(gh_read{.size = sizeof(gh_read),
                                            .flags = flag(read.is_recursive, GH_READ_RECURSIVE),
                                            .destinations = read.destinations,
                                            .command = read.command_index.value_or(GH_NONE),
                                            .path = sdk::abi::str(read.path),
                                            .object = sdk::abi::str(read.object),
                                            .directory = sdk::abi::str(read.directory),
                                            .host = sdk::abi::str(read.host)});
    }

    const gh_git_change* marshal_item(const sdk::GitChange& change) const {
        return m_arena->make_object(
            gh_git_change{.size = sizeof(gh_git_change),
                          .flags = change.flags,
                          .directory = marshal_text(change.directory),
                          .staged_pathspecs = marshal_texts(change.staged_pathspecs),
                          .saved_pathspecs = marshal_texts(change.saved_pathspecs),
                          .applied_stash = marshal_text(change.applied_stash),
                          .setting = marshal_text(change.setting)});
    }

    const gh_path_state* marshal_item(const sdk::PathState& state) const {
        return m_arena->make_object(gh_path_state{
            .size = sizeof(gh_path_state),
            .flags = flag(state.is_written, GH_PATH_WRITTEN) | flag(state.is_moved, GH_PATH_MOVED) |
                     flag(state.is_copied, GH_PATH_COPIED),
            .changes_applied_by = state.changes_applied_by.value_or(GH_NONE),
            .ignores_changed_by = state.ignores_changed_by.value_or(GH_NONE),
            .saved_work_tree = sdk::abi::str(state.saved_work_tree)});
    }

    // Source texts point into the script, and nested ones overlap, so they are not copied.
    const gh_code_value* marshal_item(const sdk::CodeValue& value) const {
        const auto items =
            value.items ? std::span(*value.items) : std::span<const sdk::CodeValue>();
        return m_arena->make_object(
            gh_code_value{.size = sizeof(gh_code_value),
                          .flags = flag(value.string.has_value(), GH_CODE_VALUE_STRING) |
                                   flag(value.items.has_value(), GH_CODE_VALUE_ITEMS),
                          .text = sdk::abi::str(value.text),
                          .keyword = marshal_text(value.keyword),
                          .string = marshal_text(value.string ? *value.string : value.prefix),
                          .qualified_name = marshal_text(value.qualified_name),
                          .possible_values = marshal_texts(value.possible_values),
                          .items = marshal_items(items),
                          .item_count = items.size()});
    }

    const gh_code_call* marshal_item(const sdk::CodeCall& call) const {
        return m_arena->make_object(
            gh_code_call{.size = sizeof(gh_code_call),
                         .callee = marshal_text(call.callee),
                         .qualified_name = marshal_text(call.qualified_name),
                         .text = sdk::abi::str(call.text),
                         .arguments = marshal_items(std::span(call.arguments)),
                         .argument_count = call.arguments.size(),
                         .receiver = marshal_item(call.receiver),
                         .shell_text = marshal_text(call.shell_text)});
    }

    const gh_code* marshal_item(const sdk::CodeAnalysis& code) const {
        return m_arena->make_object(gh_code{.size = sizeof(gh_code),
                                            .flags = flag(!code.is_known, GH_CODE_UNKNOWN) |
                                                     flag(!code.is_complete, GH_CODE_INCOMPLETE),
                                            .calls = marshal_items(code.calls),
                                            .call_count = code.calls.size(),
                                            .imports = marshal_texts(code.imports)});
    }

private:
    kit::Arena* m_arena;
};

} // namespace

PredictionHost::PredictionHost(const gh_call& call, const AnalyzedEvent& analyzed_event)
    : gh_call(call), m_analyzed_event(&analyzed_event) {
    predict_effects = MethodCallback<&PredictionHost::handle_predict_effects>::invoke_method;
    predict_git_change = MethodCallback<&PredictionHost::handle_predict_git_change>::invoke_method;
    get_prior_status = MethodCallback<&PredictionHost::handle_get_prior_status>::invoke_method;
    predict_word = MethodCallback<&PredictionHost::handle_predict_word>::invoke_method;
    predict_path_state = MethodCallback<&PredictionHost::handle_predict_path_state>::invoke_method;
    predict_content = MethodCallback<&PredictionHost::handle_predict_content>::invoke_method;
    read_code = MethodCallback<&PredictionHost::handle_read_code>::invoke_method;
    predict_reads = MethodCallback<&PredictionHost::handle_predict_reads>::invoke_method;
    is_file_read = MethodCallback<&PredictionHost::handle_is_file_read>::invoke_method;
    predict_read_text = MethodCallback<&PredictionHost::handle_predict_read_text>::invoke_method;
    predict_destinations =
        MethodCallback<&PredictionHost::handle_predict_destinations>::invoke_method;
}

analysis::ScriptSimulator& PredictionHost::get_simulator(const gh_script* raw_script) {
    analysis::ScriptSimulator& event_simulator = m_analyzed_event->get_simulator();
    if (raw_script == nullptr || raw_script == script) {
        return event_simulator;
    }
    auto& simulator = m_nested_simulators[raw_script];
    if (!simulator) {
        simulator = std::make_shared<analysis::ScriptSimulator>(sdk::Script::from(*raw_script),
                                                                event_simulator);
    }
    return *simulator;
}

const gh_effects* PredictionHost::handle_predict_effects(const gh_script* raw_script,
                                                         std::uint32_t command_count) {
    analysis::ScriptSimulator& simulator = get_simulator(raw_script);
    const auto effects = simulator.predict_effects(command_count);
    return m_arena.make_object(
        gh_effects{.size = sizeof(gh_effects),
                   .complete = flag(simulator.is_complete(command_count), 1),
                   .items = PredictionMarshaller(m_arena).marshal_items(effects),
                   .count = effects.size()});
}

const gh_git_change* PredictionHost::handle_predict_git_change(const gh_script* raw_script,
                                                               std::uint32_t command_index) {
    analysis::ScriptSimulator& simulator = get_simulator(raw_script);
    if (command_index >= simulator.get_script().commands.size()) {
        return nullptr;
    }
    const sdk::GitChange& change = simulator.predict_git_change(command_index);
    return change == sdk::GitChange{} ? nullptr
                                      : PredictionMarshaller(m_arena).marshal_item(change);
}

std::uint32_t PredictionHost::handle_get_prior_status(const gh_script* raw_script,
                                                      std::uint32_t earlier, std::uint32_t later) {
    return std::to_underlying(get_simulator(raw_script).get_prior_status(earlier, later));
}

std::uint32_t PredictionHost::handle_predict_word(const gh_script* raw_script,
                                                  std::uint32_t command_index, const gh_word* word,
                                                  gh_strs* values) {
    analysis::ScriptSimulator& simulator = get_simulator(raw_script);
    const auto predicted = command_index < simulator.get_script().commands.size()
                               ? simulator.predict_word(command_index, sdk::Word::from(*word))
                               : std::nullopt;
    *values = predicted ? PredictionMarshaller(m_arena).marshal_texts(*predicted) : gh_strs{};
    return flag(predicted.has_value(), 1);
}

const gh_path_state* PredictionHost::handle_predict_path_state(std::uint32_t command_index,
                                                               gh_str path) {
    return PredictionMarshaller(m_arena).marshal_item(
        get_simulator(script).predict_path_state(command_index, sdk::abi::view(path)));
}

std::uint32_t PredictionHost::handle_predict_content(std::uint32_t command_index, gh_str path,
                                                     gh_str* text) {
    const sdk::FileContent content =
        get_simulator(script).predict_content(command_index, sdk::abi::view(path));
    *text = PredictionMarshaller(m_arena).marshal_text(content.text);
    return std::to_underlying(content.state);
}

const gh_code* PredictionHost::handle_read_code(const gh_script* raw_script,
                                                std::uint32_t command_index,
                                                std::uint32_t language) {
    const gh_script& source = raw_script == nullptr ? *script : *raw_script;
    if (command_index >= source.command_count ||
        (language != GH_NONE && language > GH_LANGUAGE_JAVASCRIPT)) {
        return nullptr;
    }
    const sdk::Command command = sdk::Command::from(source.commands[command_index]);
    const auto code_language = language == GH_NONE ? analysis::detect_language(command.program())
                                                   : static_cast<sdk::CodeLanguage>(language);
    return code_language ? PredictionMarshaller(m_arena).marshal_item(
                               analysis::analyze_inline_code(command, *code_language))
                         : nullptr;
}

const gh_reads* PredictionHost::handle_predict_reads() {
    const sdk::FileReads& reads = m_analyzed_event->get_read_predictor().predict_reads();
    return m_arena.make_object(
        gh_reads{.size = sizeof(gh_reads),
                 .items = PredictionMarshaller(m_arena).marshal_items(reads.items),
                 .count = reads.items.size(),
                 .error = sdk::abi::str(reads.error)});
}

// NOLINTNEXTLINE(readability-make-member-function-const): Callback takes no const method.
std::uint32_t PredictionHost::handle_is_file_read(std::uint32_t read_index, gh_str path) {
    analysis::ReadPredictor& predictor = m_analyzed_event->get_read_predictor();
    return flag(read_index < predictor.predict_reads().items.size() &&
                    predictor.is_file_read(read_index, sdk::abi::view(path)),
                1);
}

gh_str PredictionHost::handle_predict_read_text(std::uint32_t read_index, std::uint32_t destination,
                                                gh_str path, gh_str content) {
    analysis::ReadPredictor& predictor = m_analyzed_event->get_read_predictor();
    if (read_index >= predictor.predict_reads().items.size()) {
        return {};
    }
    return PredictionMarshaller(m_arena).marshal_text(predictor.predict_text(
        read_index, destination, sdk::abi::view(path), sdk::abi::view(content)));
}

std::uint32_t PredictionHost::handle_predict_destinations(std::uint32_t command_index) {
    return command_index < script->command_count
               ? m_analyzed_event->get_read_predictor().predict_destinations(command_index)
               : 0;
}

} // namespace gatehouse::engine
