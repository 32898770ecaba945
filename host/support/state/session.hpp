#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace gatehouse::state {

/// Records which subjects have occurred in an agent's session. If the id is empty or the record
/// cannot be stored, every occurrence counts as the first.
class Session {
public:
    explicit Session(std::string_view id) : m_id(id) {}

    /// Records `subject` and returns true if it is new, or was last recorded more than a nonzero
    /// `cooldown` ago.
    bool record_occurrence(std::string_view subject, std::chrono::seconds cooldown = {}) const;

    void record_start() const { record_occurrence(k_start_subject); }
    /// Returns the time of the session's first start since the Unix epoch, or zero.
    std::chrono::nanoseconds read_start_time() const;

    /// Records that a call of this session caused the loss with the snapshot id `id`.
    void record_loss(std::string_view id) const;
    bool has_loss(std::string_view id) const;

private:
    static constexpr std::string_view k_start_subject = "start";

    std::string get_record_path() const;
    std::chrono::nanoseconds read_occurrence_time(std::string_view subject) const;

    std::string_view m_id;
};

} // namespace gatehouse::state
