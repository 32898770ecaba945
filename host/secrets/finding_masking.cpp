#include "secrets/finding_masking.hpp"

#include "secrets/secrets.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

using Text = std::string_view;

std::string mask_plugin_text(Text text) {
    return remove_truncated_words(mask_secrets(text));
}

/// Masks only from the first to the last backquote of `text`, where it quotes a command.
std::string mask_quoted_command(std::string text) {
    const std::size_t first = text.find('`');
    if (const std::size_t last = text.rfind('`'); first != last) {
        const std::size_t length = last - first - 1;
        text.replace(first + 1, length, mask_plugin_text(text.substr(first + 1, length)));
    }
    return text;
}

} // namespace

std::string remove_truncated_words(Text text) {
    constexpr Text k_ellipsis = "…";
    const auto is_token_character = [](char c) {
        return kit::is_word_character(c) || Text("-./+~%").contains(c);
    };
    std::string result;
    for (std::size_t end = text.find(k_ellipsis); end != Text::npos; end = text.find(k_ellipsis)) {
        result += text.substr(0, end);
        text.remove_prefix(end + k_ellipsis.size());
        // An ellipsis inside a word, as in a file name, does not mark a truncation.
        const bool ends_word = text.empty() || !kit::is_word_character(text.front());
        while (ends_word && !result.empty() && is_token_character(result.back())) {
            result.pop_back();
        }
        result += k_ellipsis;
    }
    return result.append(text);
}

void mask_finding(sdk::Finding& finding) {
    // Any other reason is guidance, an edit rule's message, or the steps of a chain to send again.
    if (finding.verdict == sdk::Verdict::hold ||
        (finding.command && finding.verdict >= sdk::Verdict::ask)) {
        // The rest of a configured rule's reason is its author's text.
        finding.reason = finding.rule_file.empty() ? mask_plugin_text(finding.reason)
                                                   : mask_quoted_command(finding.reason);
    }
    finding.impact = mask_plugin_text(finding.impact);
    finding.saved_notice = mask_plugin_text(finding.saved_notice);
    for (std::string& item : finding.impact_items) {
        item = mask_plugin_text(item);
    }
    for (sdk::Stake& stake : finding.stakes) {
        if (stake.kind == sdk::Stake::Kind::unsavable) {
            stake.name = mask_plugin_text(stake.name);
        }
    }
}

} // namespace gatehouse::secrets
