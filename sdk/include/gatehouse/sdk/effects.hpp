// What the commands of a script would do, as the host predicts it. plugin.h documents each field.
#pragma once

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::sdk {

struct FileEffect {
    enum class Kind : std::uint8_t {
        remove = GH_EFFECT_REMOVE,
        shred = GH_EFFECT_SHRED,
        move = GH_EFFECT_MOVE,
        replace = GH_EFFECT_REPLACE,
        truncate = GH_EFFECT_TRUNCATE,
        edit = GH_EFFECT_EDIT,
        append = GH_EFFECT_APPEND,
        create = GH_EFFECT_CREATE,
        attributes = GH_EFFECT_ATTRIBUTES
    };
    enum class Certainty : std::uint8_t {
        exact = GH_CERTAINTY_EXACT,
        possible = GH_CERTAINTY_POSSIBLE,
        unknown = GH_CERTAINTY_UNKNOWN
    };

    Kind kind = Kind::remove;
    std::uint32_t command_index = 0;
    std::string path{};
    Certainty certainty = Certainty::exact;
    std::string source_text{};
    bool recursive = false;
    bool is_explicit = false;
    std::string source{};
    bool is_link = false;
    std::vector<std::string> moved_in_paths{};
    bool in_place = false;
    std::string destination{};

    bool is_destructive() const {
        return kind == Kind::remove || kind == Kind::shred || kind == Kind::truncate ||
               (kind == Kind::replace && !recursive);
    }

    /// Returns true if `path` may have new content after the effect.
    bool writes_content() const {
        return kind == Kind::replace || kind == Kind::truncate || kind == Kind::edit ||
               kind == Kind::append || kind == Kind::create;
    }

    static FileEffect from(const gh_effect* raw) {
        return {.kind = static_cast<Kind>(raw->kind),
                .command_index = raw->command,
                .path = std::string(abi::view(raw->path)),
                .certainty = static_cast<Certainty>(raw->certainty),
                .source_text = std::string(abi::view(raw->source_text)),
                .recursive = abi::has(raw->flags, GH_EFFECT_RECURSIVE),
                .is_explicit = abi::has(raw->flags, GH_EFFECT_EXPLICIT),
                .source = std::string(abi::view(raw->source)),
                .is_link = abi::has(raw->flags, GH_EFFECT_LINK),
                .moved_in_paths = abi::texts<std::string>(raw->moved_in_paths),
                .in_place = abi::has(raw->flags, GH_EFFECT_IN_PLACE),
                .destination = std::string(abi::view(raw->destination))};
    }
};

struct FileEffects {
    std::vector<FileEffect> items{};
    bool is_complete = true;
};

struct GitChange {
    /// A mask of GH_GIT_*.
    std::uint32_t flags = 0;
    std::string directory{};
    std::vector<std::string> staged_pathspecs{};
    std::vector<std::string> saved_pathspecs{};
    std::string applied_stash{};
    std::string setting{};

    bool has_flag(std::uint32_t flag) const { return abi::has(flags, flag); }
    bool operator==(const GitChange&) const = default;

    static GitChange from(const gh_git_change& raw) {
        return {.flags = raw.flags,
                .directory = std::string(abi::view(raw.directory)),
                .staged_pathspecs = abi::texts<std::string>(raw.staged_pathspecs),
                .saved_pathspecs = abi::texts<std::string>(raw.saved_pathspecs),
                .applied_stash = std::string(abi::view(raw.applied_stash)),
                .setting = std::string(abi::view(raw.setting))};
    }
};

enum class PriorStatus : std::uint8_t {
    may_be_skipped = GH_PRIOR_MAY_BE_SKIPPED,
    has_run = GH_PRIOR_HAS_RUN,
    has_succeeded = GH_PRIOR_HAS_SUCCEEDED
};

struct PathState {
    bool is_written = false;
    bool is_moved = false;
    bool is_copied = false;
    Index changes_applied_by{};
    Index ignores_changed_by{};
    std::string_view saved_work_tree{};

    static PathState from(const gh_path_state& raw) {
        return {.is_written = abi::has(raw.flags, GH_PATH_WRITTEN),
                .is_moved = abi::has(raw.flags, GH_PATH_MOVED),
                .is_copied = abi::has(raw.flags, GH_PATH_COPIED),
                .changes_applied_by = abi::index(raw.changes_applied_by),
                .ignores_changed_by = abi::index(raw.ignores_changed_by),
                .saved_work_tree = abi::view(raw.saved_work_tree)};
    }
};

struct FileContent {
    enum class ReadState : std::uint8_t {
        known = GH_CONTENT_KNOWN,
        missing = GH_CONTENT_MISSING,
        unknown = GH_CONTENT_UNKNOWN
    };

    ReadState state = ReadState::known;
    std::string text{};
};

inline FileEffects predict_effects(const Call& call, const Script& script,
                                   std::uint32_t command_count = GH_NONE) {
    const gh_effects* raw = call.raw()->predict_effects(call.raw(), script.raw, command_count);
    return {.items = abi::each(std::span(raw->items, raw->count), FileEffect::from),
            .is_complete = raw->complete != 0};
}

inline FileEffects predict_effects(const Call& call) {
    return predict_effects(call, call.script());
}

/// Returns a change with no flags or other fields if the command makes none.
inline GitChange predict_git_change(const Call& call, const Script& script,
                                    std::uint32_t command_index) {
    const gh_git_change* raw =
        call.raw()->predict_git_change(call.raw(), script.raw, command_index);
    return raw == nullptr ? GitChange{} : GitChange::from(*raw);
}

inline PriorStatus get_prior_status(const Call& call, const Script& script, std::uint32_t earlier,
                                    std::uint32_t later) {
    return static_cast<PriorStatus>(
        call.raw()->get_prior_status(call.raw(), script.raw, earlier, later));
}

inline std::optional<std::vector<std::string>> predict_word(const Call& call, const Script& script,
                                                            std::uint32_t command_index,
                                                            const Word& word) {
    const gh_word raw_word = word.raw();
    gh_strs values{};
    if (call.raw()->predict_word(call.raw(), script.raw, command_index, &raw_word, &values) == 0) {
        return std::nullopt;
    }
    return abi::texts<std::string>(values);
}

/// Describes `path` when the command at `command_index` starts, or else after the whole call.
inline PathState predict_path_state(const Call& call, Index command_index, std::string_view path) {
    return PathState::from(*call.raw()->predict_path_state(
        call.raw(), command_index.value_or(GH_NONE), abi::str(path)));
}

/// Like `predict_path_state`, for the file's content.
inline FileContent predict_content(const Call& call, Index command_index, std::string_view path) {
    gh_str text{};
    const std::uint32_t state = call.raw()->predict_content(
        call.raw(), command_index.value_or(GH_NONE), abi::str(path), &text);
    return {.state = static_cast<FileContent::ReadState>(state),
            .text = std::string(abi::view(text))};
}

} // namespace gatehouse::sdk
