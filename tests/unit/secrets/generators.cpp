#include "generators.hpp"

#include "config/import/yaml.hpp"
#include "plan/builder/secret_detector.hpp"

#include <boost/crc.hpp>

namespace gatehouse::secrets::testing {

kit::Result<Format> parse_format_text(std::string_view yaml) {
    kit::Arena arena;
    return parse_format(importer::parse_yaml(yaml, arena).value().members().back());
}

const std::vector<Format>& get_bundled_formats() {
    static const std::vector<Format> formats = plan::parse_bundled_formats();
    return formats;
}

const Detector& get_bundled_detector() {
    static const std::string table = compile_table(get_bundled_formats());
    static const Detector detector(table);
    return detector;
}

std::string redact_text(std::string_view text, std::span<const KnownValue> known_values) {
    return sdk::redact_secrets(text, get_bundled_detector().find_secrets(text, known_values));
}

std::string fill_context(std::string_view context, std::string_view value) {
    return std::string(context).replace(context.find("@@"), 2, value);
}

std::string SecretGenerator::make_text(std::size_t length, ByteSet alphabet) {
    std::string text;
    while (text.size() < length) {
        if (const auto c = static_cast<char>(m_random() % 128); alphabet.contains(c)) {
            text += c;
        }
    }
    return text;
}

std::string SecretGenerator::make_token(const Pattern& pattern, Checksum checksum) {
    std::string token;
    for (const auto& [literal, alphabet, min_length, max_length] : pattern) {
        const std::size_t range = std::min(max_length - min_length, 64U) + 1;
        token += literal + make_text(min_length + (m_random() % range), alphabet);
    }
    if (checksum == Checksum::crc32_base62) {
        constexpr std::string_view k_base62_digits =
            "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        boost::crc_32_type crc;
        crc.process_block(&token[pattern[0].literal.size()], &token[token.size() - 6]);
        std::uint32_t remainder = crc.checksum();
        for (std::size_t index = 1; index <= 6; ++index, remainder /= 62) {
            token[token.size() - index] = k_base62_digits[remainder % 62];
        }
    }
    return token;
}

} // namespace gatehouse::secrets::testing
