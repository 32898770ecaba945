#include "secrets/secrets.hpp"

#include "plan/reader/cache.hpp"
#include "secrets/detector/command_arguments.hpp"
#include "secrets/detector/detector.hpp"
#include "secrets/formats/formats.hpp"

namespace gatehouse::secrets {
namespace {

/// Returns the detector's table in the plan that was loaded last, or an empty view.
std::string_view find_plan_table() try {
    thread_local std::string_view verified_plan;
    thread_local std::string_view table;
    if (const std::string_view bytes = plan::get_loaded_plan_bytes();
        bytes.data() != verified_plan.data()) {
        const plan::Plan plan(bytes);
        table = plan[plan.get_index().secret_table];
        verified_plan = bytes;
    }
    return table;
} catch (const plan::CorruptPlanError&) {
    return {};
}

std::string_view get_table_without_formats() {
    static const std::string table = compile_table({});
    return table;
}

} // namespace

std::vector<std::string_view> find_secrets(std::string_view text) {
    std::vector<std::string_view> found = find_command_secrets(text);
    std::string_view table = find_plan_table();
    if (table.empty()) {
        table = get_table_without_formats();
        found.append_range(find_long_words(text));
    }
    for (const Secret& secret : Detector(table).find_secrets(text, {}, ValuePolicy::any_literal)) {
        found.push_back(text.substr(secret.begin, secret.end - secret.begin));
    }
    return found;
}

std::vector<std::string_view> find_long_words(std::string_view text) {
    constexpr std::size_t k_min_token_length = 20;
    constexpr ByteSet k_token_bytes = k_alphanumeric | make_byte_set("+");
    std::vector<std::string_view> words;
    for (std::size_t begin = 0; begin < text.size();) {
        const std::string_view word =
            text.substr(begin, skip_forward(text, begin, k_token_bytes) - begin);
        if (word.size() >= k_min_token_length && has_any(word, k_digits)) {
            words.push_back(word);
        }
        begin += word.size() + 1;
    }
    return words;
}

std::string mask_ranges(std::string_view text, std::vector<std::string_view> secrets) {
    std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.begin(); });
    std::string masked;
    const char* copied = text.begin();
    for (const std::string_view secret : secrets) {
        if (masked.empty() || secret.begin() > copied) {
            masked.append(copied, secret.begin()).append("***");
        }
        copied = std::max(copied, secret.end());
    }
    return masked.append(copied, text.end());
}

std::string mask_secrets(std::string_view text) {
    return mask_ranges(text, find_secrets(text));
}

} // namespace gatehouse::secrets
