#include "support/generated_secrets.hpp"

#include <array>
#include <cstdint>

namespace gatehouse::test {
namespace {

struct TokenFormat {
    std::string_view placeholder;
    std::string_view prefix;
    std::size_t random_length = 0;
    std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
};

constexpr std::array k_token_formats{
    TokenFormat{"{{secret}}", "", 28}, TokenFormat{"{{stripe_key}}", "sk_live_", 24},
    TokenFormat{"{{aws_key_id}}", "AKIA", 16, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"},
    TokenFormat{"{{gitlab_token}}", "glpat-", 20}};

/// The seed is fixed, so that no test depends on the entropy of a chance value.
std::string generate_token(const TokenFormat& format) {
    std::string token(format.prefix);
    std::uint64_t state = format.random_length;
    for (std::size_t i = 0; i < format.random_length; ++i) {
        state = (state * 6364136223846793005U) + 1442695040888963407U;
        token += format.alphabet[(state >> 33U) % format.alphabet.size()];
    }
    return token;
}

} // namespace

std::string expand_secret_placeholders(std::string_view text) {
    std::string expanded(text);
    for (const TokenFormat& format : k_token_formats) {
        const std::string token = generate_token(format);
        std::string result;
        std::string_view remaining = expanded;
        for (std::size_t offset = 0;
             (offset = remaining.find(format.placeholder)) != std::string::npos;) {
            result.append(remaining.substr(0, offset)).append(token);
            remaining.remove_prefix(offset + format.placeholder.size());
        }
        expanded = std::move(result.append(remaining));
    }
    return expanded;
}

} // namespace gatehouse::test
