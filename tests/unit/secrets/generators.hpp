// Generates secrets at run time, so that none is committed.
#pragma once

#include "secrets/detector/detector.hpp"
#include "secrets/formats/formats.hpp"

#include <random>

namespace gatehouse::secrets::testing {

/// Parses the last format of `yaml`.
kit::Result<Format> parse_format_text(std::string_view yaml);
const std::vector<Format>& get_bundled_formats();
const Detector& get_bundled_detector();

std::string redact_text(std::string_view text, std::span<const KnownValue> known_values = {});

/// Returns `context` with `value` in place of `@@`.
std::string fill_context(std::string_view context, std::string_view value);

class SecretGenerator {
public:
    std::string make_text(std::size_t length, ByteSet alphabet = k_alphanumeric);
    /// The result includes the text before a `<secret>` marker.
    std::string make_token(const Pattern& pattern, Checksum checksum = Checksum::none);

private:
    std::mt19937 m_random{1};
};

} // namespace gatehouse::secrets::testing
