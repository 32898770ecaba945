#pragma once

#include <regex.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

namespace gatehouse::analysis {

/// Wraps the C library's POSIX regular expressions, which are the dialects of grep and find.
class PosixRegex {
public:
    PosixRegex() = default;
    /// The whole match, then groups 1 to 9.
    using Groups = std::array<regmatch_t, 10>;

    PosixRegex(const std::string& pattern, int flags) {
        auto compiled = std::make_unique<regex_t>();
        if (regcomp(compiled.get(), pattern.c_str(), flags) == 0) {
            m_compiled.reset(compiled.release());
        }
    }

    explicit operator bool() const { return m_compiled != nullptr; }

    bool matches_text(const std::string& text) const {
        return regexec(m_compiled.get(), text.c_str(), 0, nullptr, 0) == 0;
    }

    /// Returns the first match at or after `offset`. Its offsets are relative to `offset`.
    std::optional<Groups> find_match(const std::string& text, std::size_t offset) const {
        Groups groups{};
        const int status = regexec(m_compiled.get(), &text[offset], groups.size(), groups.data(),
                                   offset == 0 ? 0 : REG_NOTBOL);
        return status == 0 ? std::optional(groups) : std::nullopt;
    }

private:
    struct RegexDeleter {
        void operator()(regex_t* compiled) const {
            regfree(compiled);
            delete compiled;
        }
    };

    std::unique_ptr<regex_t, RegexDeleter> m_compiled;
};

} // namespace gatehouse::analysis
