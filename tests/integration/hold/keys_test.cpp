#include "hold/terminal/keys.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using hold::ApprovalResponse;

struct TimedInput {
    /// Since the hold was drawn.
    int milliseconds;
    std::string_view bytes;
};

std::optional<ApprovalResponse> find_first_answer(const std::vector<TimedInput>& inputs) {
    hold::KeyDecoder decoder;
    hold::AnswerGuard guard;
    guard.start_delay({});
    for (const auto& [milliseconds, bytes] : inputs) {
        for (const hold::Key& key : decoder.decode_input(bytes)) {
            const hold::AnswerGuard::Time time{std::chrono::milliseconds(milliseconds)};
            if (const auto answer = guard.handle_key(key, time)) {
                return answer;
            }
        }
    }
    return std::nullopt;
}

TEST_CASE("A 1 proceeds only if it is typed alone after the keyboard was idle") {
    CHECK(find_first_answer({{800, "1"}}) == ApprovalResponse::proceed);
    CHECK(find_first_answer({{800, "\x1b[B"}, {810, "1"}}) == ApprovalResponse::proceed);
    CHECK(find_first_answer({{800, "\x1b[200~a\x1b[20"}, {900, "1~"}, {2000, "1"}}) ==
          ApprovalResponse::proceed);
    CHECK_FALSE(find_first_answer({{700, "1"}}));
    CHECK_FALSE(find_first_answer({{800, "x"}, {1500, "1"}}));
    CHECK_FALSE(find_first_answer({{800, "1984"}}));
    CHECK_FALSE(find_first_answer({{800, "\x1b[I"}, {900, "1"}}));
    CHECK_FALSE(find_first_answer({{800, "\x1b["}, {2000, "1"}}));
    CHECK_FALSE(find_first_answer({{800, "\x1b[200~"}, {5000, "1"}, {9000, "\r2\x1b[201~"}}));
    // A key that is held down repeats.
    CHECK_FALSE(find_first_answer({{600, "1"}, {700, "1"}, {800, "1"}, {900, "1"}}));
}

TEST_CASE("A cancel key counts after the first delay and Ctrl-C always does") {
    for (const std::string_view key : {"2", "\r", "\x1b", "\x04"}) {
        CHECK(find_first_answer({{800, "x"}, {810, key}}) == ApprovalResponse::cancel);
        CHECK_FALSE(find_first_answer({{700, "x"}, {810, key}}));
    }
    CHECK(find_first_answer({{800, "1\r"}}) == ApprovalResponse::cancel);
    CHECK(find_first_answer({{0, "\x1b[200~a"}, {1, "\x03"}}) == ApprovalResponse::cancel);
}

} // namespace
} // namespace gatehouse::test
